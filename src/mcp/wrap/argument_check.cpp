#include "mcp/wrap/argument_check.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace outbox::mcp {
namespace {

constexpr std::size_t kMostQuotedBytes = 500;

// True for a type that it doesn't know.
bool fits_schema_type(const Json& value, const Json& type) {
  if (type == "object") return value.is_object();
  if (type == "array") return value.is_array();
  if (type == "string") return value.is_string();
  if (type == "number" || type == "integer") return value.is_number();
  if (type == "boolean") return value.is_bool();
  return type != "null";
}

void check_schema_value(const Json& schema, const Json& value, const std::string& path);

void check_schema_members(const Json& schema, const Json& object, const std::string& path) {
  const Json none = Json::object();
  const Json& properties = schema["properties"].is_object() ? schema["properties"] : none;
  const auto path_of = [&](std::string_view name) {
    return fmt::format("{}.{}", path, utf8_prefix(name, 60));
  };
  for (const Json& name : schema["required"].is_array() ? schema["required"].items() : Json::Array()) {
    if (!name.is_string() || object.find(name.string()) != nullptr) continue;
    const Json& property = properties[name.string()];
    if (!property.is_object() || property.find("default") == nullptr) {
      throw BadInput("{} is missing", path_of(name.string()));
    }
  }
  const bool closed = schema["additionalProperties"] == false && schema["patternProperties"].is_null();
  for (const auto& [name, value] : object.members()) {
    if (const Json* property = properties.find(name)) {
      check_schema_value(*property, value, path_of(name));
    } else if (closed && !value.is_null()) {
      const std::string known = join(texts_of(properties.members(), &Json::Object::value_type::first), ", ");
      throw BadInput("{} is unknown; {} takes {}", path_of(name), path,
                     known.empty() ? "nothing" : utf8_prefix(known, kMostQuotedBytes));
    }
  }
}

void check_schema_value(const Json& schema, const Json& value, const std::string& path) {
  // Older drafts ignore whatever stands beside a $ref.
  if (value.is_null() || !schema.is_object() || schema.find("$ref") != nullptr) return;
  const Json::Array types = schema["type"].is_array() ? schema["type"].items() : Json::Array{schema["type"]};
  if (!types.empty() &&
      std::ranges::none_of(types, [&](const Json& type) { return fits_schema_type(value, type); })) {
    throw BadInput("{} must be of type {}", path, join(texts_of(types, &Json::text), " or "));
  }
  const Json& choices = schema["enum"];
  if (value.is_string() && choices.is_array() && std::ranges::count(choices.items(), value) == 0) {
    throw BadInput("{} must be one of {}", path, utf8_prefix(choices.dump(), kMostQuotedBytes));
  }
  if (value.is_object()) check_schema_members(schema, value, path);
  if (!value.is_array() || !schema["prefixItems"].is_null()) return;
  std::size_t index = 0;
  for (const Json& item : value.items()) {
    check_schema_value(schema["items"], item, fmt::format("{}[{}]", path, index++));
  }
}

}  // namespace

void check_tool_arguments(const Json& schema, const Json& arguments) {
  check_schema_value(schema, arguments, "arguments");
}

}  // namespace outbox::mcp
