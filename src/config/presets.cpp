// Presets: bundles of ordinary destination settings, kept in presets/ and compiled in.

#include <fmt/core.h>

#include <algorithm>

#include "config/readers.h"
#include "core/embedded.h"
#include "core/nearest.h"
#include "core/text.h"

namespace outbox::config {
namespace {

Node preset_named(const Table& destination, const std::string& name) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : preset_files()) {
    names.emplace_back(file.path.substr(0, file.path.rfind('.')));
    if (names.back() == ascii_lower(name)) return parse_toml(file.content, std::string(file.path));
  }
  const auto meant = nearest(name, names);
  destination.fail("preset", "must be one of {}{}", join(names, ", "),
                   meant ? fmt::format(R"(: did you mean "{}"?)", *meant) : "");
}

void move_to_line(Node& node, std::size_t line) {
  node.line = line;
  for (Node& child : node.children) move_to_line(child, line);
}

// Header names have no letter case, and a key goes in a header or in a field.
bool is_overridden(const Node& member, const Node& own) {
  if (own.name == "idempotency" && member.name != "window") {
    return own.find("header") != nullptr || own.find("field") != nullptr;
  }
  return std::ranges::any_of(
      own.children, [&](const Node& child) { return ascii_lower(child.name) == ascii_lower(member.name); });
}

void lay_under(Node& destination, Node setting) {
  const auto own = std::ranges::find(destination.children, setting.name, &Node::name);
  if (own == destination.children.end()) {
    destination.children.push_back(std::move(setting));
    return;
  }
  if (own->type != setting.type) return;
  for (Node& member : setting.children) {
    const bool add = own->type == Node::Type::table ? !is_overridden(member, *own) : own->name == "replies";
    if (add) own->children.push_back(std::move(member));
  }
}

void apply_preset(Node& destination, const std::string& file) {
  const Table table(destination, file, "destinations." + printable(destination.name));
  const auto name = table.text("preset");
  if (!name) return;
  Node preset = preset_named(table, *name);
  const std::string kind = preset.json()["kind"].text();
  if (ascii_lower(table.text("kind").value_or(kind)) != kind) {
    table.fail("preset", R"(is only for kind = "{}")", kind);
  }
  move_to_line(preset, table.peek("preset")->line);
  for (Node& setting : preset.children) lay_under(destination, std::move(setting));
}

}  // namespace

void apply_presets(Node& root, const std::string& file) {
  const auto destinations = std::ranges::find(root.children, "destinations", &Node::name);
  if (destinations == root.children.end()) return;
  for (Node& destination : destinations->children) apply_preset(destination, file);
}

}  // namespace outbox::config
