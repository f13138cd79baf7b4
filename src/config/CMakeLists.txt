outbox_library(config USES core os PRIVATE tomlplusplus::tomlplusplus)
