pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
outbox_library(smtp USES core os curl PRIVATE CURL::libcurl PkgConfig::GMIME PkgConfig::IDN2)
