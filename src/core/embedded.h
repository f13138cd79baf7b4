// Files that the build compiles into the program (see outbox_embed in cmake/targets.cmake).
#pragma once

#include <span>
#include <string_view>

namespace outbox {

struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

// Each is defined by the library that uses it.
std::span<const EmbeddedFile> drill_sql_files();
std::span<const EmbeddedFile> example_files();
std::span<const EmbeddedFile> migration_files();
std::span<const EmbeddedFile> preset_files();
std::span<const EmbeddedFile> sql_files();
std::span<const EmbeddedFile> starter_files();
std::span<const EmbeddedFile> web_files();

}  // namespace outbox
