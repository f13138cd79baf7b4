outbox_library(chat USES core os store config web http)
