outbox_library(core PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::GLIB)
target_link_libraries(outbox_core PUBLIC fmt::fmt Threads::Threads)
