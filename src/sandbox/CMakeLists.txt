outbox_library(sandbox USES core os store esmtp curl)
