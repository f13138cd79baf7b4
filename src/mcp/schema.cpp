#include "mcp/schema.h"

#include <algorithm>

#include "core/text.h"

namespace outbox::mcp {
namespace {

// Without $ref, arrays directly inside arrays have to be spelt out level by level.
constexpr int kMostArrayLevels = 3;

Json all_types(bool with_array) {
  Json types = Json::array({"string", "number", "boolean", "object", "null"});
  if (with_array) types.push_back("array");
  return types;
}

bool allows(const Json& type, const Json& name) {
  return type.is_array() ? std::ranges::count(type.items(), name) != 0 : type == name;
}

Json any_items(int array_levels) {
  Json schema = Json::object({{"type", all_types(array_levels > 0)}});
  if (array_levels > 0) schema.set("items", any_items(array_levels - 1));
  return schema;
}

}  // namespace

Json schema_of(const Json& type, std::string_view description) {
  Json schema = Json::object({{"type", type}});
  if (!description.empty()) schema.set("description", description);
  // It is the default, but some hosts close an object that doesn't say so.
  if (allows(type, "object")) schema.set("additionalProperties", true);
  if (allows(type, "array")) schema.set("items", any_items(kMostArrayLevels - 1));
  return schema;
}

Json any_value_schema(std::string_view description) {
  return schema_of(all_types(true), description);
}

void add_sentence(Json& schema, const std::string& sentence) {
  schema.set("description", trim(schema["description"].text() + " " + sentence));
}

void keep_single_types(Json& schema) {
  if (!schema.is_object()) return;
  if (schema["type"].is_array()) schema.set("type", schema["type"].items().front());
  if (schema["type"] != "object") {
    for (const char* keyword : {"properties", "additionalProperties", "required"}) schema.erase(keyword);
  }
  if (schema["type"] != "array") {
    for (const char* keyword : {"items", "minItems", "maxItems"}) schema.erase(keyword);
  }
  for (auto& [keyword, value] : schema.members()) {
    if (keyword == "items" || keyword == "additionalProperties") keep_single_types(value);
    if (keyword != "properties") continue;
    for (auto& property : value.members()) keep_single_types(property.second);
  }
}

Json& member_of(Json& object, std::string_view name, const Json& if_absent) {
  if (object.find(name) == nullptr) object.set(name, if_absent);
  return std::ranges::find_if(object.members(), [&](const auto& member) { return member.first == name; })
      ->second;
}

}  // namespace outbox::mcp
