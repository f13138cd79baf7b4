#include "mcp/client/request_headers.h"

#include <set>

#include "core/crypto.h"
#include "http/endpoint.h"

namespace outbox::mcp_client {
namespace {

std::string header_text(const std::string& value) {
  const bool plain = is_plain_ascii(value) && trim(value).size() == value.size() &&
                     !(value.starts_with("=?base64?") && value.ends_with("?="));
  return plain ? value : "=?base64?" + to_base64(value) + "?=";
}

// Gives `visit` each `x-mcp-header` in the schema, with the argument that it is about.
void visit_mirrored(const Json& schema, const Json& value, const auto& visit) {
  const Json& properties = schema["properties"];
  if (!properties.is_object()) return;
  for (const auto& [name, property] : properties.members()) {
    const Json& header = property["x-mcp-header"];
    if (!header.is_null()) visit(header, value[name]);
    visit_mirrored(property, value[name], visit);
  }
}

}  // namespace

Headers mirrored_headers(const Request& request) {
  Headers headers;
  if (!request.revision.empty()) headers.emplace_back("MCP-Protocol-Version", request.revision);
  if (request.revision != kStatelessRevision) return headers;
  headers.emplace_back("Mcp-Method", request.method);
  if (request.method != "tools/call") return headers;
  headers.emplace_back("Mcp-Name", header_text(request.params["name"].text()));
  visit_mirrored(request.input_schema, request.params["arguments"], [&](const Json& name, const Json& value) {
    if (value.is_null() || value.is_object() || value.is_array() || !http::is_header_name(name.text()))
      return;
    headers.emplace_back("Mcp-Param-" + name.text(), header_text(value.text()));
  });
  return headers;
}

bool has_valid_header_names(const Json& input_schema) {
  std::set<std::string> names;
  bool valid = true;
  visit_mirrored(input_schema, {}, [&](const Json& name, const Json&) {
    valid = valid && name.is_string() && http::is_header_name(name.string()) &&
            names.insert(ascii_lower(name.string())).second;
  });
  return valid;
}

}  // namespace outbox::mcp_client
