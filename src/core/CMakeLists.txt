outbox_library(core PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::GLIB)
target_link_libraries(outbox_core PUBLIC fmt::fmt Threads::Threads)
# Unoptimised, a sanitizer takes so long over megabytes of JSON that the dispatcher's watchdog cuts its connection.
if(OUTBOX_SANITIZE)
  target_compile_options(outbox_core PRIVATE -O1)
endif()
