// The [notify] table.

#include <algorithm>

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
  Notify notify{.destination = table.required_text("destination"),
                .payload = table.value("payload"),
                .url = std::move(page_url),
                .payload_place = table.place("payload")};
  notify.every = table.duration("every", 1ms).value_or(notify.every);

  const auto destination = std::ranges::find(destinations, notify.destination, &Destination::name);
  if (destination == destinations.end()) {
    table.fail("destination", R"(is "{}", which is not among [destinations])", printable(notify.destination));
  }
  notify.shape = destination->description.shape;
  if (!notify.payload.is_object() && !notify.payload.is_array()) {
    table.fail("payload", R"(must be a payload for that destination, such as { text = "{{details}}" })");
  }
  refuse_unknown_placeholders(table, notify.payload);
  return notify;
}

}  // namespace outbox::config
