// Files that the build compiles into the program (see outbox_embed in cmake/targets.cmake).
#pragma once

#include <span>
#include <string_view>

namespace outbox {

struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

}  // namespace outbox
