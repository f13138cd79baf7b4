#include "web/server/files.h"

#include <map>

#include "core/crypto.h"
#include "core/embedded.h"
#include "web/openapi.h"

namespace outbox::web {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFileTypes[] = {
    {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
    {".json", "application/json"},
};

struct ServedFile {
  std::string content;
  std::string_view type;
  std::string tag;
};

std::map<std::string, ServedFile> index_files() {
  std::map<std::string, ServedFile> files;
  for (const EmbeddedFile& file : web_files()) {
    std::string path(file.path);
    if (path.starts_with("ui/")) path.replace(0, 2, "assets");
    for (const auto& [ending, type] : kFileTypes) {
      if (!path.ends_with(ending)) continue;
      const std::string content =
          path == "openapi.json" ? complete_openapi(file.content) : std::string(file.content);
      files[path] = {content, type, '"' + hash_of({content}).substr(0, 32) + '"'};
    }
  }
  return files;
}

}  // namespace

Response serve_file(const Request& request, const std::string& path) {
  static const auto files = index_files();
  const auto found = files.find(path.empty() ? "assets/index.html" : path);
  if (found == files.end()) return problem(404, "no such file");
  const ServedFile& file = found->second;
  // A browser asks again each time, so an upgrade never leaves it with a stale script. The library sends no
  // body with a 304, and takes the length from it.
  const bool known = request.header("if-none-match").find(file.tag) != std::string_view::npos;
  return {.status = known ? 304 : 200,
          .type = std::string(file.type),
          .body = file.content,
          .headers = {{"ETag", file.tag}, {"Cache-Control", "no-cache"}}};
}

}  // namespace outbox::web
