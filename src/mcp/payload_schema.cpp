// A destination's published shape as JSON Schema, in the form that schema.h describes.

#include <algorithm>

#include "core/text.h"
#include "mcp/catalog.h"
#include "mcp/schema.h"

namespace outbox::mcp {
namespace {

// For a type of a shape's field. One that isn't known here allows any value.
Json schema_for_type(const std::string& type) {
  static const Json known = Json::parse(R"({
    "string": {"type": "string"}, "line": {"type": "string"}, "address": {"type": "string"},
    "calendar": {"type": "string"},
    "integer": {"type": "integer"}, "number": {"type": "number"}, "boolean": {"type": "boolean"},
    "addresses": {"type": ["string", "array"], "items": {"type": "string"}},
    "message_ids": {"type": ["string", "array"], "items": {"type": "string"}},
    "url_part": {"type": ["string", "number"]},
    "headers": {"type": "object", "additionalProperties": {"type": "string"}},
    "attachments": {"type": "array", "items": {
      "type": "object", "required": ["filename", "content_base64"], "additionalProperties": false,
      "properties": {"filename": {"type": "string"}, "content_type": {"type": "string"},
                     "content_id": {"type": "string"}, "content_base64": {"type": "string"}}}}})");
  if (type == "object" || type == "array") return schema_of(type);
  return known[type].is_null() ? any_value_schema("") : known[type];
}

Json container_schema() {
  return schema_of(Json::array({"object", "array"}));
}

std::string listed(const Json& names) {
  return join(texts_of(names.items(), &Json::text), ", ");
}

// Adds to `schema`, since a member may be both in the URL and among the destination's own fields.
void describe_field(Json& schema, const Json& field) {
  schema.erase("items");
  schema.erase("additionalProperties");
  const Json typed = schema_for_type(field[field["json_type"].is_null() ? "type" : "json_type"].text());
  for (const auto& [keyword, value] : typed.members()) schema.set(keyword, value);
  const bool array = schema["type"] == "array" || field["type"] == "addresses";
  for (const auto& [setting, keyword] : {std::pair{"min", "minimum"},
                                         {"max", "maximum"},
                                         {"min_length", array ? "minItems" : "minLength"},
                                         {"max_length", array ? "maxItems" : "maxLength"}}) {
    if (!field[setting].is_null()) schema.set(keyword, field[setting]);
  }
  if (field["description"].is_string()) add_sentence(schema, field["description"].string());
  // Gemini takes an enum only of strings.
  if (const Json& choices = field["one_of"]; choices.is_array() && schema["type"] == "string") {
    schema.set("enum", choices);
  } else if (choices.is_array()) {
    add_sentence(schema, "One of: " + listed(choices) + ".");
  }
  if (field["allowed"].is_array()) add_sentence(schema, "Allowed: " + listed(field["allowed"]) + ".");
}

// A name like "customer.id" is a path. Each object on the way to a required field is required.
void add_field(Json& root, const Json& field) {
  Json* schema = &root;
  for (const std::string_view name : split(field["name"].string(), '.')) {
    // SQL reads a number in a path as an index too, so what holds it may be an array.
    if (schema != &root && name.find_first_not_of("0123456789") == std::string_view::npos) return;
    schema->set("type", "object");
    schema->erase("items");
    member_of(*schema, "additionalProperties", true);
    if (field["required"] == true) {
      Json::Array& required = member_of(*schema, "required", Json::array()).items();
      if (std::ranges::count(required, Json(name)) == 0) required.emplace_back(name);
    }
    schema = &member_of(member_of(*schema, "properties", Json::object()), name, container_schema());
  }
  describe_field(*schema, field);
}

// What the shape's fields don't say.
void describe_format(Json& schema, const Json& format) {
  if (format == "multipart") {
    add_sentence(schema, R"(Each member is a form field. A file is an object: {"filename", "content_type", )"
                         R"("content_base64"}.)");
  } else if (format == "resend") {
    add_sentence(
        schema,
        R"(A mail as Resend's API takes it: {"from", "to", "subject", "text" or "html"}, and optionally )"
        R"("cc", "bcc", "reply_to" and "attachments", each {"filename", "content"} with the content in )"
        R"(base64. Resend's batch endpoint takes an array of mails.)");
  }
}

}  // namespace

Json payload_schema(const Json& shape) {
  const bool any_container = shape["object"] != true && shape["fields"].items().empty();
  Json schema = any_container ? container_schema() : schema_of("object");
  schema.set("additionalProperties", shape["closed"] != true);
  describe_format(schema, shape["format"]);
  for (const Json& field : shape["fields"].items()) add_field(schema, field);
  for (const Json& names : shape["any_of"].items()) {
    add_sentence(schema, "Give at least one of: " + listed(names) + ".");
  }
  return schema;
}

}  // namespace outbox::mcp
