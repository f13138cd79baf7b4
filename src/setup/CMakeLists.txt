outbox_library(setup USES core os store config PRIVATE PkgConfig::GLIB)
outbox_embed(outbox_setup starter_files ${PROJECT_SOURCE_DIR}/config starter.toml)
