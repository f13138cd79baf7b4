#include "http/idempotency.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "http/endpoint.h"

namespace outbox::http {
namespace {

// Some servers match names in any letter case, and a form's "name[]" is read as "name".
bool may_be_read_as(std::string_view member, std::string_view name) {
  return ascii_lower(member.substr(0, member.find('['))) == ascii_lower(name);
}

// False if something other than an object is in the way.
bool put_at_path(Json& object, std::string_view path, const std::string& id) {
  if (object.is_null()) object = Json::object();
  if (!object.is_object()) return false;
  const std::size_t dot = path.find('.');
  const std::string_view name = path.substr(0, dot);
  Json value = dot == std::string_view::npos ? Json(id) : object[name];
  if (dot != std::string_view::npos && !put_at_path(value, path.substr(dot + 1), id)) return false;
  std::erase_if(object.members(), [&](const auto& member) { return may_be_read_as(member.first, name); });
  object.set(name, std::move(value));
  return true;
}

}  // namespace

void Idempotency::put_field(Json& body, const std::string& id) const {
  if (put_at_path(body, field, id)) return;
  throw BadInput("the idempotency key goes in payload.{}, so what holds it must be an object", field);
}

std::optional<Idempotency> read_idempotency(const Settings& destination) {
  if (destination.value("idempotency") == Json(false)) return std::nullopt;
  const Settings* table = destination.table("idempotency");
  if (table == nullptr) return std::nullopt;
  const auto header = table->text("header");
  const auto field = table->text("field");
  const auto window = table->duration("window", 1ms);
  if (header.has_value() == field.has_value()) {
    destination.fail("idempotency", R"(needs either header or field, like header = "Idempotency-Key")");
  }
  if (header) {
    const std::string_view problem = header_name_problem(*header);
    if (!problem.empty()) table->fail("header", problem);
    for (const char* taken : {"accept", "authorization", "content-type", "host", "user-agent"}) {
      if (ascii_lower(*header) == taken) table->fail("header", "is a header with another purpose");
    }
    refuse_header(destination, *header, "idempotency");
  } else if (field && (field->empty() || field->find('[') != std::string::npos ||
                       std::ranges::any_of(split(*field, '.'), &std::string_view::empty))) {
    table->fail("field", R"(must name a member of the body, like "idempotency_key" or "batch.id")");
  }
  // No default: one that is longer than the receiver's memory would send twice.
  if (!window) table->fail("window", R"(is required: how long the receiver remembers a key, like "24h")");
  return Idempotency{.header = header.value_or(""), .field = field.value_or(""), .window = *window};
}

}  // namespace outbox::http
