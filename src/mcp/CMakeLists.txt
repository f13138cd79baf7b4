outbox_library(mcp USES core os store)
target_compile_definitions(outbox_mcp PRIVATE OUTBOX_VERSION="${PROJECT_VERSION}")
