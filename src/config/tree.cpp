#include "config/tree.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace outbox::config {
namespace {

constexpr int kDeepestNesting = 32;

[[noreturn]] void refuse_toml(const std::string& file, toml::source_position at, std::string_view problem) {
  throw BadInput("{}:{}: bad TOML at column {}: {}", file, at.line, at.column, problem);
}

// toml++ says "Error while parsing SCOPE: PROBLEM", and quotes what it saw. Only its fixed words are kept.
std::string without_quoted_input(std::string_view said) {
  const auto has = [&](std::string_view words) { return said.find(words) != std::string_view::npos; };
  if (has(": cannot redefine") || has(": cannot insert")) return "this setting or table is given twice";
  if (has(": unknown escape") || has("unicode scalar sequence:")) {
    return "a backslash in double quotes starts an escape: double it, or use single quotes";
  }
  if (has("after '\\r'") || has("parsing comment:")) {
    return "there is a control character here, or the lines end in CR alone: save the file with LF or CRLF";
  }
  if (has("expected space or tab")) return "this is a no-break or other special space: type a plain one";
  if (has("string:")) return "the string lacks its closing quote, or holds a control character";
  if (has("parsing inline table:")) {
    return "write a table in braces on one line, like { a = 1, b = 2 }, with no comma at the end";
  }
  const std::size_t expected = said.find(": expected ");
  const bool in_structure = has("parsing key") || has("parsing table header:") ||
                            has("parsing root table:") || has("parsing array:");
  if (in_structure && expected != std::string_view::npos) {
    said.remove_prefix(expected + 2);
    return std::string(said.substr(0, said.find(", saw ")));
  }
  if (has(": encountered end-of-file")) return "the file ends too early";
  return R"(write name = value, with text and lengths of time in straight quotes, like hold = "10m")";
}

Json scalar_of(const toml::node& source, const std::string& file) {
  if (const auto* text = source.as_string()) return text->get();
  if (const auto* whole = source.as_integer()) return whole->get();
  if (const auto* flag = source.as_boolean()) return flag->get();
  if (const auto* real = source.as_floating_point(); real != nullptr && std::isfinite(real->get())) {
    return real->get();
  }
  refuse_toml(file, source.source().begin, "no setting takes this kind of value: put it in quotes");
}

Node node_of(const toml::node& source, const std::string& file, int depth) {
  if (depth > kDeepestNesting) refuse_toml(file, source.source().begin, "this is nested too deeply");
  Node node{.line = std::max<std::size_t>(source.source().begin.line, 1)};
  if (const auto* table = source.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [key, value] : *table) members.emplace_back(&key, &value);
    std::sort(members.begin(), members.end(), [](const auto& left, const auto& right) {
      return left.first->source().begin < right.first->source().begin;
    });
    for (const auto& [key, value] : members) {
      node.children.push_back(node_of(*value, file, depth + 1));
      node.children.back().name = key->str();
    }
  } else if (const auto* list = source.as_array()) {
    node.type = Node::Type::list;
    for (const toml::node& item : *list) node.children.push_back(node_of(item, file, depth + 1));
  } else {
    node.type = Node::Type::scalar;
    node.scalar = scalar_of(source, file);
  }
  return node;
}

}  // namespace

const Node* Node::find(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &Node::name);
  return found == children.end() ? nullptr : &*found;
}

Json Node::json() const {
  if (type == Type::scalar) return scalar;
  Json whole = type == Type::list ? Json::array() : Json::object();
  for (const Node& child : children) {
    if (type == Type::list) {
      whole.push_back(child.json());
    } else {
      whole.set(child.name, child.json());
    }
  }
  return whole;
}

Node parse_toml(std::string_view text, const std::string& file) {
  try {
    return node_of(toml::parse(text), file, 0);
  } catch (const toml::parse_error& error) {
    refuse_toml(file, error.source().begin, without_quoted_input(error.description()));
  }
}

}  // namespace outbox::config
