#include "mcp/wrap/relayed.h"

#include "mcp/tool_set.h"

namespace outbox::mcp {

Json relayed_tool(Json tool, bool is_read) {
  // The wrapper runs no tasks.
  tool.erase("execution");
  if (!tool["inputSchema"].is_object()) tool.set("inputSchema", Json::object());
  // A host rejects the whole list over one schema that doesn't say that it describes an object.
  if (tool["inputSchema"]["type"] != "object") {
    tool.set("inputSchema", Json(tool["inputSchema"]).set("type", "object"));
  }
  const Json& output = tool["outputSchema"];
  if (!is_read || !output.is_object() || output["type"] != "object") tool.erase("outputSchema");
  const Json& hints = tool["annotations"];
  if (!is_read && hints.is_object() && hints["readOnlyHint"] == true) {
    tool.set("annotations", Json(hints).set("readOnlyHint", false));
  }
  return tool;
}

Json relayed_result(Json result) {
  if (!result.is_object()) return text_result(result.dump(), false);
  if (!result["content"].is_array()) result.set("content", Json::array());
  // Revisions before 2026 allow only an object here.
  if (const Json* structured = result.find("structuredContent"); structured && !structured->is_object()) {
    if (result["content"].items().empty()) {
      result.set("content", text_result(structured->dump(), false)["content"]);
    }
    result.erase("structuredContent");
  }
  return result;
}

}  // namespace outbox::mcp
