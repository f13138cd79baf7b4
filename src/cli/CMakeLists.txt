outbox_library(cli USES core os store config engine mcp web submission chat dev drill setup http mcp_client smtp PRIVATE CLI11::CLI11)

add_executable(outbox main.cpp)
target_link_libraries(outbox PRIVATE outbox_cli outbox_command outbox_http outbox_mcp_client outbox_smtp)
target_compile_definitions(outbox PRIVATE OUTBOX_VERSION="${PROJECT_VERSION}")
