outbox_library(engine USES core os store PRIVATE PkgConfig::SYSTEMD)
