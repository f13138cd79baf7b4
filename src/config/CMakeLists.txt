outbox_library(config USES core os PRIVATE tomlplusplus::tomlplusplus)
outbox_embed(outbox_config preset_files ${CMAKE_CURRENT_SOURCE_DIR}/presets *.toml)
