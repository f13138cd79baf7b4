// `extends`: a destination starts from the settings that another has written or inherited. This runs before
// presets are applied, so `preset` is inherited as a name, and what a preset sets is never taken for
// hand-set.

#include <algorithm>
#include <array>
#include <set>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr std::size_t kMostAncestors = 16;

// What is true of one endpoint only.
constexpr std::array kEndpointSettings{"lookup", "only_if", "key", "idempotency", "description", "reads"};
// What the receiver is told of the account.
constexpr std::array kCredentials{"bearer", "username", "password", "token", "headers"};
// What says which account it is.
constexpr std::array kLogins{"bearer", "username", "token"};
// For these, false is a value. For any other, it only declines the parent's.
constexpr std::array kSettingsThatTakeFalse{"idempotency", "lookalike", "mail"};

bool is_among(std::string_view name, const auto& names) {
  return std::ranges::count(names, name) != 0;
}

Json written_value(const Node& destination, std::string_view name) {
  const Node* setting = destination.find(name);
  return setting != nullptr ? setting->json() : Json();
}

// "https example.com" for https://api.example.com/v1, so that an account's API and its host for uploads are
// one site. Empty if the URL is a secret.
std::string site_of(const Json& url) {
  const std::string text = url.is_string() ? ascii_lower(trim(url.string())) : "";
  const std::size_t scheme = text.find("://");
  if (scheme == std::string::npos) return "";
  std::string host = text.substr(scheme + 3);
  host = host.substr(0, host.find_first_of("/?#"));
  host = host.substr(host.find('@') + 1);
  host = host.substr(0, host.find(host.starts_with('[') ? ']' : ':'));
  const std::vector<std::string_view> labels = split(host, '.');
  if (labels.size() > 2 && !host.starts_with('[') && !parse_number<int>(labels.back())) {
    host = fmt::format("{}.{}", labels[labels.size() - 2], labels.back());
  }
  return text.substr(0, scheme) + " " + host;
}

// Gives each table a place for the secret that it may stand for, which its copies will share.
void share_secrets(Node& node) {
  if (node.type == Node::Type::table && !node.secret)
    node.secret = std::make_shared<std::shared_ptr<Secret>>();
  for (Node& child : node.children) share_secrets(child);
}

// Lays one destination's settings under another's, and refuses what would be unsafe to inherit unnoticed.
class Inheritance {
 public:
  Inheritance(Node& child, const Node& parent, const std::string& file)
      : child_(child), parent_(parent), file_(file), own_(child), table_(destination_table(own_, file)) {}

  void apply() {
    for (const Node& setting : parent_.children) {
      if (!is_among(setting.name, kEndpointSettings)) inherit(setting);
    }
    // A preset may supply the URL.
    const Node ours = with_preset(child_, file_);
    const Node theirs = with_preset(parent_, file_);
    const auto differs = [&](const char* name) {
      return written_value(ours, name) != written_value(theirs, name);
    };
    require_same_kind(ours, theirs);
    const Json url = written_value(ours, "url");
    if (differs("url")) {
      if (!url.is_string() || url.string().find("{{token}}") == std::string::npos) drop_inherited("token");
      if (site_of(url).empty() || site_of(url) != site_of(written_value(theirs, "url"))) refuse_credentials();
    }
    const bool same_endpoint = !differs("url") && !differs("query") && !differs("command");
    for (const Node& setting : parent_.children) {
      if (is_among(setting.name, kEndpointSettings) && (same_endpoint || declines(setting))) inherit(setting);
    }
    // What shows that a PUT has arrived says the opposite of a DELETE.
    if (method_of(ours) != method_of(theirs) && own_.find("lookup") == nullptr) refuse_lookup("method");
    // What one account has sent isn't found in another, and would be sent again.
    if (std::ranges::any_of(kLogins, differs) && keeps_parents_login()) refuse_lookup("account");
  }

 private:
  static std::string method_of(const Node& destination) {
    const Json method = written_value(destination, "method");
    return method.is_null() ? "post" : ascii_lower(method.text());
  }

  bool declines(const Node& setting) const {
    return written_value(own_, setting.name) == Json(false) && !setting.scalar.is_bool() &&
           !is_among(setting.name, kSettingsThatTakeFalse);
  }

  void inherit(const Node& setting) {
    if (declines(setting)) {
      drop(setting.name);
    } else {
      lay_under(child_, setting);
    }
  }

  void drop(std::string_view name) {
    std::erase_if(child_.children, [&](const Node& setting) { return setting.name == name; });
  }

  void drop_inherited(std::string_view name) {
    if (own_.find(name) == nullptr) drop(name);
  }

  // Whether the child now has this setting, or a member of it, from its parent.
  bool has_inherited(std::string_view name) const {
    return child_.find(name) != nullptr && written_value(child_, name) != written_value(own_, name);
  }

  void require_same_kind(const Node& ours, const Node& theirs) const {
    const std::string kind = ascii_lower(written_value(theirs, "kind").text());
    if (kind.empty() || ascii_lower(written_value(ours, "kind").text()) == kind) return;
    table_.fail("extends", R"(names "{}", which is of another kind, "{}")", printable(parent_.name),
                printable(kind));
  }

  void refuse_credentials() const {
    for (const char* name : kCredentials) {
      if (!has_inherited(name)) continue;
      table_.fail("extends",
                  R"(would hand the {0} of "{1}" to a url that may be another site's: set {0} here too, )"
                  "or write {0} = false",
                  name, printable(parent_.name));
    }
  }

  // Whether the child's lookup has the parent's program or credentials, and so doesn't take the child's
  // login.
  bool keeps_parents_login() const {
    const Json lookup = written_value(child_, "lookup");
    const Json own = written_value(own_, "lookup");
    if (!lookup.is_object()) return false;
    const auto inherited = [&](const char* name) {
      return !lookup[name].is_null() && (!own.is_object() || own[name].is_null());
    };
    return inherited("command") || std::ranges::any_of(kLogins, inherited);
  }

  void refuse_lookup(std::string_view other) const {
    if (child_.find("lookup") == nullptr) return;
    table_.fail("extends",
                R"(would use the lookup of "{}" for another {}: set lookup here too, or write )"
                "lookup = false",
                printable(parent_.name), other);
  }

  Node& child_;
  const Node& parent_;
  const std::string& file_;
  Node own_;  // the child as it was written
  Table table_;
};

class Family {
 public:
  Family(Node& destinations, const std::string& file) : destinations_(destinations), file_(file) {}

  // Its ancestors first. `descendants` are those that wait for it, the first child first.
  void resolve(Node& destination, std::vector<std::string> descendants) {
    if (destination.find("extends") == nullptr) return;
    descendants.push_back(destination.name);
    Node& parent = parent_of(destination, descendants);
    resolve(parent, std::move(descendants));
    if (!resolved_.insert(destination.name).second) return;
    share_secrets(parent);
    Inheritance(destination, parent, file_).apply();
  }

 private:
  Node& parent_of(const Node& destination, std::vector<std::string> chain) const {
    const Table table = destination_table(destination, file_);
    const std::string name = table.required_text("extends");
    const auto parent = std::ranges::find(destinations_.children, name, &Node::name);
    if (parent == destinations_.children.end() || parent->type != Node::Type::table) {
      table.fail("extends", R"(is "{}", which is not among [destinations])", printable(name));
    }
    if (const auto again = std::ranges::find(chain, name); again != chain.end()) {
      chain.erase(chain.begin(), again);
      chain.push_back(name);
      table.fail("extends", "makes a cycle: {}", printable(join(chain, " extends ")));
    }
    if (chain.size() > kMostAncestors) table.fail("extends", "makes a chain of more than {}", kMostAncestors);
    return *parent;
  }

  Node& destinations_;
  const std::string& file_;
  std::set<std::string> resolved_;
};

}  // namespace

void apply_extends(Node& root, const std::string& file) {
  const auto destinations = std::ranges::find(root.children, "destinations", &Node::name);
  if (destinations == root.children.end()) return;
  Family family(*destinations, file);
  for (Node& destination : destinations->children) family.resolve(destination, {});
}

}  // namespace outbox::config
