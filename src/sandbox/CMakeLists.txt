outbox_library(sandbox USES core os store config PRIVATE OpenSSL::SSL)
outbox_embed(outbox_sandbox drill_sql_files ${CMAKE_CURRENT_SOURCE_DIR} drill_*.sql)
