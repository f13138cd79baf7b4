pkg_check_modules(IDN2 REQUIRED IMPORTED_TARGET libidn2)
outbox_library(config USES core os PRIVATE PkgConfig::IDN2 tomlplusplus::tomlplusplus)
outbox_embed(outbox_config preset_files ${CMAKE_CURRENT_SOURCE_DIR}/presets *.toml)

# The guards that SQL alone implements, which are those whose phases begin with "check".
set(registry ${PROJECT_SOURCE_DIR}/src/sql/guards/registry.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry})
file(STRINGS ${registry} sql_guards REGEX "^ +\\('[a-z_]+', +'{\"check\"")
list(TRANSFORM sql_guards REPLACE "^ +\\('([a-z_]+)'.*" "\\1")
list(JOIN sql_guards " " sql_guards)
target_compile_definitions(outbox_config PRIVATE OUTBOX_SQL_GUARDS="${sql_guards}")
