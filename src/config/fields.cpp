// A destination's own `fields`: rules for the members of its payloads.

#include <algorithm>
#include <limits>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

// The types that a member may be given, by the type that its sender gives it.
std::vector<std::string> narrower_types(const std::string& type) {
  if (type.empty()) return {"string", "integer", "number", "boolean", "object", "array"};
  if (type == "url_part") return {"string", "integer", "number"};
  if (type == "addresses" || type == "message_ids") return {"string", "array"};
  if (type == "headers") return {"object"};
  if (type == "attachments") return {"array"};
  return {"string"};
}

// Returns the JSON type of the member's values, or nothing if they may have several.
std::string read_field_type(const Settings& rules, Json& field) {
  const std::vector<std::string> types = narrower_types(field["type"].text());
  const bool known = !field["type"].is_null();
  if (!rules.text("type")) {
    if (!known) rules.fail("type", R"(is required: one of "{}")", join(types, R"(", ")"));
    return types.size() == 1 ? types.front() : "";
  }
  std::string type = rules.choice("type", types);
  if (types.size() > 1) field.set(known ? "json_type" : "type", type);
  return type;
}

void read_field_bounds(const Settings& rules, const std::string& type, Json& field) {
  for (const char* name : {"min", "max"}) {
    const Json bound = rules.value(name);
    if (bound.is_null()) continue;
    if (type != "integer" && type != "number") rules.fail(name, "is only for an integer or a number");
    if (!bound.is_number()) rules.fail(name, "must be a number");
    field.set(name, bound);
  }
  for (const char* name : {"min_length", "max_length"}) {
    const auto length = rules.integer(name, 0, std::numeric_limits<int>::max());
    if (!length) continue;
    if (type != "string" && type != "array" && field["type"] != "addresses") {
      rules.fail(name, "is only for a string, an array or a list of addresses");
    }
    field.set(name, *length);
  }
  for (const auto& [least, most] : {std::pair{"min", "max"}, {"min_length", "max_length"}}) {
    if (field[least].is_number() && field[most].is_number() && field[least].real() > field[most].real()) {
      rules.fail(most, "must not be less than {}", least);
    }
  }
}

void read_field_choices(const Settings& rules, const std::string& type, Json& field) {
  const Json choices = rules.value("one_of");
  if (choices.is_null()) return;
  const auto fits = [&](const Json& choice) {
    if (!choice.is_number())
      return (choice.is_string() && type == "string") || (choice.is_bool() && type == "boolean");
    return type == "number" || (type == "integer" && choice.text().find_first_of(".eE") == std::string::npos);
  };
  if (!choices.is_array() || choices.items().empty() || !std::ranges::all_of(choices.items(), fits)) {
    rules.fail("one_of", "must list strings, numbers or booleans of the field's type");
  }
  field.set("one_of", choices);
}

void read_field(const Settings& rules, Json& field) {
  const std::string type = read_field_type(rules, field);
  if (const auto required = rules.flag("required")) {
    if (!*required && field["required"] == true)
      rules.fail("required", "can't be false: the sender needs it");
    field.set("required", *required);
    if (*required && field["type"] == "addresses") field.set("min_length", 1);
  }
  read_field_bounds(rules, type, field);
  read_field_choices(rules, type, field);
  if (const auto description = rules.text("description")) field.set("description", *description);
}

// The entry for a member, new if the sender has none. `name` is its setting in `parent`.
Json& field_entry(const Settings& parent, const std::string& name, const std::string& path, const Json& base,
                  Json::Array& fields) {
  const std::vector<std::string_view> steps = split(path, '.');
  if (std::ranges::any_of(steps, &std::string_view::empty)) {
    parent.fail(name, R"(must be a member's name, or a path like "customer.id")");
  }
  const auto named = [](std::string_view wanted) {
    return [wanted](const Json& field) { return field["name"].string() == wanted; };
  };
  if (base["closed"] == true && std::ranges::none_of(base["fields"].items(), named(steps.front()))) {
    parent.fail(name, "is not a member that this kind of destination can send");
  }
  const auto found = std::ranges::find_if(fields, named(path));
  if (found == fields.end()) return fields.emplace_back(Json::object({{"name", path}}));
  if (std::ranges::count(base["fields"].items(), *found) == 0) parent.fail(name, "is described twice");
  return *found;
}

// No rule is a table, so a table inside a field is one of its members.
void read_members(const Table& parent, const std::string& prefix, const Json& base, Json::Array& fields) {
  for (const std::string& name : parent.names()) {
    if (parent.peek(name)->type != Node::Type::table) {
      if (prefix.empty()) parent.fail(name, R"(must be a table, like { type = "string", required = true })");
      continue;
    }
    const Table& rules = *parent.table(name);
    const std::vector<std::string> inner = rules.names();
    const auto is_member = [&](const std::string& setting) {
      return rules.peek(setting)->type == Node::Type::table;
    };
    if (inner.empty() || !std::ranges::all_of(inner, is_member)) {
      read_field(rules, field_entry(parent, name, prefix + name, base, fields));
    }
    read_members(rules, prefix + name + ".", base, fields);
  }
}

}  // namespace

void read_fields(const Table& settings, Json& shape) {
  const Table* table = settings.table("fields");
  if (table == nullptr || table->names().empty()) return;
  const Json base = shape.is_null() ? Json::object() : shape;
  Json::Array fields = base["fields"].items();
  read_members(*table, "", base, fields);
  shape.set("object", true).set("fields", fields).set("base", base);
}

}  // namespace outbox::config
