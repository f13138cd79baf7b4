outbox_library(dev USES core os store sandbox)
