outbox_library(os USES core PRIVATE spdlog::spdlog)
