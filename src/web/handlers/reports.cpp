// The handlers that only read.
#include "store/reports.h"

#include "core/text.h"
#include "store/arguments.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

int page_size(const Call& call) {
  return call.number("limit", 1, 1000).value_or(50);
}

// The parameters `names` as a filter for SQL. The one called `list` holds values between commas.
Json filter_from(const Call& call, const Names& names, const std::string& list) {
  Json filter = Json::object();
  for (const std::string& name : names) {
    if (const auto value = call.parameter(name)) filter.set(name, *value);
  }
  if (const auto values = call.parameter(list)) {
    Json items = Json::array();
    for (const std::string_view value : split(*values, ',')) items.push_back(trim(value));
    filter.set(list, std::move(items));
  }
  return filter;
}

Json action_filter(const Call& call) {
  Json filter = filter_from(
      call, {"destination", "agent", "run", "run_contains", "q", "words", "pause", "order"}, "state");
  for (const char* name : {"attention", "due"}) {
    const auto value = call.parameter(name);
    if (!value) continue;
    if (*value != "true" && *value != "false") throw BadInput("{} must be true or false", name);
    filter.set(name, *value == "true");
  }
  return filter;
}

Json event_filter(const Call& call) {
  return filter_from(
      call, {"key", "actor", "actor_contains", "run", "run_contains", "q", "words", "since", "until"},
      "type");
}

// The log as CSV, a page at a time. Each page checks the secret again, so revoking it ends an export.
class EventExport {
 public:
  explicit EventExport(const Call& call) : secret_(call.secret), filter_(event_filter(call)) {}

  static Names columns() { return {"id", "at", "key", "type", "actor", "detail", "run"}; }

  std::optional<std::string> operator()(WorkerConnection& connection) {
    if (ended_) return std::nullopt;
    const Json page = connection.as_owner_of(
        secret_, [&](store::Connection& database) { return store::log(database, filter_, 1000, cursor_); });
    ended_ = page["next"].is_null();
    cursor_ = page["next"].text();
    std::string lines;
    for (const Json& event : page["events"].items()) {
      Names cells = columns();
      for (std::string& cell : cells) cell = event[cell].text();
      lines += csv_line(cells);
    }
    return lines;
  }

 private:
  std::string secret_;
  Json filter_;
  store::OptionalText cursor_;
  bool ended_ = false;
};

}  // namespace

Json show_status(const Call& /*call*/, store::Connection& database) {
  return store::status(database);
}

Json list_destinations(const Call& /*call*/, store::Connection& database) {
  return Json::object({{"destinations", store::destinations(database)},
                       {"exponents", store::currency_exponents(database)},
                       {"event_types", store::event_types(database)},
                       {"verb_states", store::verb_states(database)}});
}

Json list_actions(const Call& call, store::Connection& database) {
  return store::list(database, action_filter(call), page_size(call), call.parameter("cursor"));
}

Json count_actions(const Call& call, store::Connection& database) {
  return store::count(database, action_filter(call));
}

Json list_names(const Call& call, store::Connection& database) {
  return store::names(database, call.parameter("of").value_or(""), call.parameter("q"));
}

Json show_action(const Call& call, store::Connection& database) {
  Json report = store::inspect(database, call.key());
  Json flat = report["action"];
  report.erase("action");
  for (auto& [name, value] : report.members()) flat.set(name, std::move(value));
  return flat;
}

Json list_events(const Call& call, store::Connection& database) {
  return store::log(database, event_filter(call), page_size(call), call.parameter("cursor"));
}

Response export_events(const Call& call) {
  EventExport pages(call);
  // Without the byte-order mark, Excel doesn't read it as UTF-8.
  std::string start = "\uFEFF" + csv_line(EventExport::columns()) + pages(call.connection).value_or("");
  return {.type = "text/csv; charset=utf-8",
          .body = std::move(start),
          .headers = {{"Content-Disposition", "attachment; filename=\"outbox-log.csv\""}},
          .more = std::move(pages)};
}

Json show_activity(const Call& call, store::Connection& database) {
  return store::activity(database, store::duration_argument("since", call.parameter("since").value_or("24h")),
                         call.number("buckets", 1, 1000).value_or(24));
}

}  // namespace outbox::web
