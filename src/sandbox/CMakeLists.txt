outbox_library(sandbox USES core os store config PRIVATE OpenSSL::SSL)
