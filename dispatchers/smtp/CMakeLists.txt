outbox_library(smtp USES core os curl PRIVATE CURL::libcurl PkgConfig::GMIME)
