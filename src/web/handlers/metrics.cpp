// The handlers of /metrics and /healthz.

#include <fmt/core.h>

#include "core/text.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  const std::string escaped = replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"");
  return fmt::format(R"({}="{}")", name, replace_all(escaped, "\n", "\\n"));
}

class Exposition {
 public:
  // Starts a metric. Its name says whether it is a counter.
  Exposition& metric(std::string_view name, std::string_view help) {
    name_ = fmt::format("outbox_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }

  // Null is 0, so that a series exists before its first event.
  void sample(const Json& value, const std::string& labels = "") {
    text_ += fmt::format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}",
                         value.is_null() ? "0" : value.dump());
  }

  void by_destination(const Json& destinations, std::string_view member) {
    for (const auto& [name, facts] : destinations.members()) {
      sample(facts[member], metric_label("destination", name));
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace

std::string metrics_text(store::Connection& connection) {
  const Json facts = connection.json("SELECT outbox.metrics()");
  const Json& totals = facts["totals"];
  const Json& destinations = facts["destinations"];
  Exposition out;

  out.metric("actions", "Actions that have not ended, or have failed.");
  for (const auto& [state, depths] : facts["depths"].members()) {
    for (const auto& [name, depth] : depths.members()) {
      out.sample(depth, metric_label("destination", name) + "," + metric_label("state", state));
    }
  }
  out.metric("oldest_overdue_seconds", "How long the most overdue action has been free to leave.")
      .by_destination(destinations, "overdue");
  out.metric("destination_down", "1 while the destination is down.").by_destination(destinations, "down");
  out.metric("destination_down_until_timestamp_seconds",
             "When a destination that is down is next tried, or 0.")
      .by_destination(destinations, "down_until");
  out.metric("destination_down_as_asked", "1 while it is down because its receiver has asked for a wait.")
      .by_destination(destinations, "down_as_asked");
  out.metric("destination_paused", "1 while the destination is paused for every agent.")
      .by_destination(destinations, "paused");
  out.metric("lookup_wrong", "1 while the destination's lookup is known to be wrong.")
      .by_destination(destinations, "lookup_wrong");
  out.metric("mailbox_down", "1 while the destination's mailbox of bounces can't be read.")
      .by_destination(destinations, "mailbox_down");
  out.metric("awaiting_notice", "Actions whose window waits until a person has been told.")
      .by_destination(destinations, "awaiting_notice");
  out.metric("pauses", "Pauses in force, those of single agents included.").sample(facts["pauses"]);

  out.metric("outcomes_total", "Actions that ended, by outcome.");
  for (const char* outcome : {"sent", "failed", "cancelled", "expired"}) {
    out.sample(totals[outcome], metric_label("outcome", outcome));
  }
  out.metric("queued_total", "Actions queued.").sample(totals["queued"]);
  out.metric("skipped_total", "Calls to enqueue that were skipped as duplicates.").sample(totals["skipped"]);
  out.metric("retries_total", "Times that an action was set to be tried again.").sample(totals["retrying"]);
  out.metric("doubts_total", "Times that a call left its action in doubt.").sample(totals["in_doubt"]);
  out.metric("unfinished_total", "Calls that arrived, but whose work wasn't done.")
      .sample(totals["unfinished"]);
  out.metric("bounces_total", "Reports of a failure or a complaint that counted.").sample(totals["bounced"]);

  out.metric("dispatcher_alive", "1 while a dispatcher is at work.").sample(facts["alive"]);
  out.metric("dispatcher_heartbeat_timestamp_seconds", "The latest heartbeat, or 0 if there never was one.")
      .sample(facts["heartbeat"]);
  out.metric("digest_failing", "1 if the latest digest failed, is in doubt or is a minute late.")
      .sample(facts["digest_failing"]);
  out.metric("notice_failing", "1 while digests or cards are known not to reach people.")
      .sample(facts["notice_failing"]);
  out.metric("chain_broken", "1 while the log's chain lacks a head that a dispatcher held.")
      .sample(facts["chain_broken"]);
  out.metric("chain_lag_seconds", "The age of the first event that isn't chained.")
      .sample(facts["chain_lag"]);
  return out.text();
}

Response show_metrics(const Call& call) {
  if (!call.secret.empty() && call.connection.owner_of(call.secret)["role"] != "reviewer") {
    throw Refusal(403, "/metrics needs a reviewer's token");
  }
  return {.type = "text/plain; version=0.0.4; charset=utf-8",
          .body = call.connection.as_server(metrics_text).string()};
}

Response show_health(const Call& call) {
  call.connection.as_server([](store::Connection& database) { return database.json("SELECT 1"); });
  return json_response(Json::object({{"status", "ok"}}));
}

}  // namespace outbox::web
