#include "mcp/tool_set.h"

#include <fmt/core.h>

#include "core/text.h"

namespace outbox::mcp {

UnknownTool::UnknownTool(const std::string& name)
    : Error(Failure::bad_input,
            fmt::format("unknown tool \"{}\"; tools/list names them", utf8_prefix(name, 80))) {}

Json text_result(std::string text, bool is_error) {
  const Json block = Json::object({{"type", "text"}, {"text", std::move(text)}});
  return Json::object({{"content", Json::array({block})}, {"isError", is_error}});
}

}  // namespace outbox::mcp
