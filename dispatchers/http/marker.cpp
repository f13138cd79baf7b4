#include "http/marker.h"

#include <algorithm>

#include "core/error.h"

namespace outbox::http {
namespace {

// False if something other than an object is in the way, or other than a string at the end.
bool append_at_path(Json& object, std::string_view path, const std::string& text) {
  if (!object.is_null() && !object.is_object()) return false;
  const std::size_t dot = path.find('.');
  Json value = object[path.substr(0, dot)];
  if (dot != std::string_view::npos) {
    if (!append_at_path(value, path.substr(dot + 1), text)) return false;
  } else {
    if (!value.is_null() && !value.is_string()) return false;
    value = value.text() + text;
  }
  object.set(path.substr(0, dot), std::move(value));
  return true;
}

}  // namespace

Marker::Marker(const Settings& marker) : field_(marker.required_text("field")), text_(marker, "text") {
  if (!is_member_path(field_)) {
    marker.fail("field", R"(must name a member of the body, like "content" or "metadata.outbox")");
  }
  if (std::ranges::none_of(text_.names(), [](const auto& name) { return name.starts_with("outbox."); })) {
    marker.fail("text", "must hold {outbox.id} or {outbox.key}");
  }
}

void Marker::add_to(Json& body, const Action& action) const {
  if (append_at_path(body, field_, text_.fill(action))) return;
  throw BadInput("the marker goes in payload.{}, so that must be a string or be left out", field_);
}

std::optional<Marker> read_marker(const Settings& destination) {
  const Settings* marker = destination.table("marker");
  return marker != nullptr ? std::optional(Marker(*marker)) : std::nullopt;
}

}  // namespace outbox::http
