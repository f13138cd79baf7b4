outbox_library(drill USES core os store sandbox)
outbox_embed(outbox_drill drill_sql_files ${CMAKE_CURRENT_SOURCE_DIR}/sql *.sql)
