outbox_library(command USES core os)
