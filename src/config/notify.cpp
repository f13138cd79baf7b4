// The [notify] table.

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

void refuse_unknown_placeholders(const Settings& table, const Json& payload) {
  // Outside a string, JSON never has two opening braces in a row.
  std::string rest = payload.dump();
  for (const char* known : {"{{summary}}", "{{details}}", "{{url}}"}) rest = replace_all(rest, known, " ");
  const std::size_t start = rest.find("{{");
  if (start == std::string::npos) return;
  const std::string_view found = std::string_view(rest).substr(start, rest.find('"', start) - start);
  table.fail("payload", R"(has an unknown placeholder at "{}": there are {})",
             printable(utf8_prefix(found, 40)), "{{summary}}, {{details}} and {{url}}");
}

}  // namespace

Notify read_notify(const Settings& table, const std::vector<Destination>& destinations,
                   std::string page_url) {
  while (page_url.ends_with('/')) page_url.pop_back();
  const Destination& destination = read_destination_name(table, destinations);
  Notify notify{.destination = destination.name,
                .payload = table.value("payload"),
                .url = std::move(page_url),
                .held = table.flag("held").value_or(false),
                .links = table.choice("links", {"none", "stop", "all"}),
                .shape = destination.description.shape,
                .payload_place = table.place("payload")};
  notify.every = table.duration("every", 1ms).value_or(notify.every);
  if (!notify.payload.is_object() && !notify.payload.is_array()) {
    table.fail("payload", R"(must be a payload for that destination, such as { text = "{{details}}" })");
  }
  refuse_unknown_placeholders(table, notify.payload);
  if (notify.held && notify.payload.dump().find("{{") == std::string::npos) {
    table.fail("payload", "has no placeholder, so it could tell nobody what is about to leave: use {}",
               "{{details}}");
  }
  return notify;
}

}  // namespace outbox::config
