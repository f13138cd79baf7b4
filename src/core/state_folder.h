// The names of what a dispatcher keeps in its state folder.
#pragma once

#include <string_view>

namespace outbox {

// The outbox's id follows it.
inline constexpr std::string_view kJournalFolderPrefix = "journal-";
inline constexpr const char* kChainFolder = "chain";

}  // namespace outbox
