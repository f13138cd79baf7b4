outbox_library(esmtp USES core)
