// The guards against work that comes again under a new key: `lookalike`, `key`, `keys` and `weak_keys`.

#include <algorithm>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr Duration kLookalikeWindow = 20h;
constexpr Duration kLongestLookalikeWindow = 24h * 3650;
constexpr std::size_t kLongestKeyTemplate = 255;

// A destination that takes only known members could never be given any other.
void check_payload_path(const Settings& settings, std::string_view name, std::string_view path,
                        const Json& shape) {
  const auto steps = split(path, '.');
  if (path.empty() || path.find_first_of("{}") != std::string_view::npos || path.front() == ' ' ||
      path.back() == ' ' || std::ranges::any_of(steps, [](std::string_view step) { return step.empty(); })) {
    settings.fail(name, R"(has "{}", which is no path like metadata.invoice)", path);
  }
  const auto is_named = [&](const Json& field) {
    return split(field["name"].string(), '.').front() == steps.front();
  };
  if (shape["closed"] == Json(true) && std::ranges::none_of(shape["fields"].items(), is_named)) {
    settings.fail(name, R"(has "{}", which no payload for this destination can have)", path);
  }
}

void read_lookalike(const Settings& settings, Destination& destination) {
  const Json value = settings.value("lookalike");
  if (value == Json(false)) return;
  Json guard = Json::object({{"window_ms", kLookalikeWindow.count()}});
  if (value.is_object()) {
    const Settings& table = *settings.table("lookalike");
    const Duration window = table.duration("window", 1ms).value_or(kLookalikeWindow);
    if (window > kLongestLookalikeWindow) table.fail("window", "must be at most 3650d");
    guard.set("window_ms", window.count());
    const std::vector<std::string> fields = table.texts("fields");
    if (fields.empty() && value.find("fields") != nullptr)
      table.fail("fields", "must name at least one field");
    for (const std::string& field : fields) {
      check_payload_path(table, "fields", field, destination.description.shape);
    }
    if (!fields.empty()) guard.set("fields", Json(Json::Array(fields.begin(), fields.end())));
  } else if (!value.is_null() && value != Json(true)) {
    settings.fail("lookalike", R"(must be false, or a table like { window = "20h", fields = ["to"] })");
  }
  destination.guards.set("lookalike", std::move(guard));
}

void check_key_template(const Settings& settings, std::string_view name, std::string_view text,
                        const Json& shape) {
  if (text.size() > kLongestKeyTemplate ||
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
    settings.fail(name, "must be one line of at most 255 bytes");
  }
  const auto pieces = split(text, '{');
  if (pieces.size() < 2) {
    settings.fail(name, R"(must hold a member of the payload, as in "charge-{metadata.invoice}")");
  }
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::string_view piece = pieces[i];
    if (std::ranges::count(piece, '}') != (i == 0 ? 0 : 1))
      settings.fail(name, "has a brace without its pair");
    if (i == 0) continue;
    check_payload_path(settings, name, piece.substr(0, piece.find('}')), shape);
    if (piece.back() == '}' && i + 1 < pieces.size()) {
      settings.fail(name, R"(needs a separator between two members, as in "{client}:{month}")");
    }
  }
}

void read_key_templates(const Settings& settings, Destination& destination) {
  const Json& shape = destination.description.shape;
  // The paths of a tool's template start inside its arguments, which have no shape.
  for (const auto& [tool, text] : shape["tools"]["keys"].members()) {
    check_key_template(*settings.table("keys"), tool, text.string(), {});
  }
  const auto text = settings.text("key");
  if (!text) return;
  check_key_template(settings, "key", *text, shape);
  destination.guards.set("key_template", *text);
}

}  // namespace

void read_repeat_guards(const Settings& settings, Destination& destination) {
  read_lookalike(settings, destination);
  read_key_templates(settings, destination);
  const std::string weak_keys = settings.choice("weak_keys", {"warn", "refuse", "allow"});
  if (weak_keys != "allow") destination.guards.set("weak_keys", weak_keys);
}

}  // namespace outbox::config
