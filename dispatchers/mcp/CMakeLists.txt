outbox_library(mcp_client USES core os command http)
target_compile_definitions(outbox_mcp_client PRIVATE OUTBOX_VERSION="${PROJECT_VERSION}")
