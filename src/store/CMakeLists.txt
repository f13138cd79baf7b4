outbox_library(store USES core os PRIVATE PkgConfig::PQXX)
outbox_embed(outbox_store migration_files ${PROJECT_SOURCE_DIR}/migrations *.sql)
outbox_embed(outbox_store sql_files ${PROJECT_SOURCE_DIR}/src/sql "*.sql;*.txt")
