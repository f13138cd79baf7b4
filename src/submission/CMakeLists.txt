outbox_library(submission USES core os store config esmtp web smtp PRIVATE OpenSSL::SSL)
