pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
outbox_library(config USES core os PRIVATE PkgConfig::IDN2 tomlplusplus::tomlplusplus)
outbox_embed(outbox_config preset_files ${CMAKE_CURRENT_SOURCE_DIR}/presets *.toml)
