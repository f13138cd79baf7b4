outbox_library(store USES core os PRIVATE PkgConfig::PQXX)
outbox_embed(outbox_store migration_files ${PROJECT_SOURCE_DIR}/migrations *.sql)
