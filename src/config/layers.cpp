// How a setting of a preset or a parent combines with a destination's own.

#include <algorithm>
#include <array>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

// Half of one secret's source and half of another's would be neither. Nor is a question to another server
// completed with the first one's credentials and pointer.
bool stands_alone(const Node& own) {
  constexpr std::array kSecrets{"url", "bearer", "username", "password", "token"};
  constexpr std::array kOtherServers{"lookup", "only_if", "bounces"};
  return std::ranges::count(kSecrets, own.name) != 0 ||
         (std::ranges::count(kOtherServers, own.name) != 0 &&
          (own.find("url") != nullptr || own.find("command") != nullptr));
}

// Names of members, variables, parameters and tools have a letter case. Those of headers and currencies
// don't.
Node* member_like(Node& own, const std::string& name, std::string_view setting) {
  const bool exact = setting == "fields" || setting == "env" || setting == "query" || setting == "keys";
  const auto found = std::ranges::find_if(own.children, [&](const Node& child) {
    return exact ? child.name == name : ascii_lower(child.name) == ascii_lower(name);
  });
  return found == own.children.end() ? nullptr : &*found;
}

// A key goes in a header or in a field, and a currency is fixed or in a field.
bool has_alternative(const Node& own, const std::string& name) {
  const auto pair = [&](const char* setting, const char* one, const char* other) {
    return own.name == setting && (name == one || name == other) &&
           (own.find(one) != nullptr || own.find(other) != nullptr);
  };
  return pair("idempotency", "header", "field") || pair("amount", "currency", "currency_field");
}

// `setting` is the destination's setting that `own` is, or lies in. Guards are joined at every depth, so that
// adding one limit never drops another.
void join_nodes(Node& own, Node under, const std::string& setting) {
  if (own.type != under.type) return;
  if (own.type == Node::Type::list) {
    if (own.name == "replies" || own.name == "deny")
      std::ranges::move(under.children, std::back_inserter(own.children));
    return;
  }
  const bool deep = setting == "amount" || setting == "fields" || setting == "recipients";
  for (Node& member : under.children) {
    if (has_alternative(own, member.name)) continue;
    Node* same = member_like(own, member.name, setting);
    if (same == nullptr) {
      own.children.push_back(std::move(member));
    } else if (deep) {
      join_nodes(*same, std::move(member), setting);
    }
  }
}

}  // namespace

void lay_under(Node& destination, Node setting) {
  const auto own = std::ranges::find(destination.children, setting.name, &Node::name);
  if (own == destination.children.end()) {
    destination.children.push_back(std::move(setting));
  } else if (!stands_alone(*own)) {
    join_nodes(*own, std::move(setting), own->name);
  }
}

Table destination_table(const Node& destination, const std::string& file) {
  return {destination, file, "destinations." + printable(destination.name)};
}

}  // namespace outbox::config
