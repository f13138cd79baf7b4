#include "store/dispatch.h"

#include <fmt/format.h>

#include "core/json_write.h"
#include "core/text.h"
#include "store/health.h"
#include "store/migrate.h"

namespace outbox::store {
namespace {

constexpr std::size_t kLongestStoredError = 2000;
// Of JSON text in one batch, past which long replies wait for the next.
constexpr std::size_t kMostReportBytes = std::size_t{8} << 20U;

// A queue's statistics are always stale: it is empty one moment and huge the next. Measured with plans that
// were made for an empty queue: with sequential scans allowed, arming 1,000 of 4,000 actions takes over 20 s,
// and without them 0.05 s. The cost that this switch adds to a scan of a tiny table sets off JIT, which makes
// a send 500 times as dear. Left to choose, PostgreSQL plans several statements anew for each call: a lone
// action then takes 6.8 ms of its time, not 4.3.
SessionSettings dispatch_settings() {
  return {{"lock_timeout", "'2s'"},
          {"statement_timeout", "'12s'"},
          {"idle_session_timeout", "'20s'"},
          {"TimeZone", "'UTC'"},  // where every day has 24 hours
          {"enable_seqscan", "off"},
          {"jit", "off"},
          {"plan_cache_mode", "force_generic_plan"}};
}

// The columns that due() and orphans() share.
constexpr std::size_t kSnapshotColumns = 7;

History history_from(const Json& json) {
  if (json.is_null()) return {};
  History history{.failures = static_cast<int>(json["failures"].integer()),
                  .failing_for = Duration(json["failing_ms"].integer()),
                  .rested_for = Duration(json["rested_ms"].integer()),
                  .refusals = static_cast<int>(json["refusals"].integer()),
                  .inconclusive_lookups = static_cast<int>(json["inconclusive_lookups"].integer()),
                  .resends = static_cast<int>(json["resends"].integer()),
                  .refused_for = Duration(json["refused_ms"].integer()),
                  .unconditional = json["unconditional"].boolean(),
                  .doubt = !json["doubt"].is_null()};
  if (!history.doubt) return history;
  history.since_first_pass = Duration(json["first_pass_ms"].integer());
  history.since_last_pass = Duration(json["last_pass_ms"].integer());
  history.settling = Duration(json["settling_ms"].integer());
  history.repeatable = json["repeatable"].boolean();
  history.call_hash = json["call_hash"].text();
  history.reference = json["reference"].text();
  history.arrived = json["arrived"].boolean();
  history.lookup_wrong = json["lookup_wrong"].boolean();
  history.lookup_hash = json["lookup_hash"].text();
  return history;
}

Snapshot snapshot_from(Values& row, std::string destination) {
  return {.id = std::stoll(*row[0]),
          .revision = std::stoi(*row[1]),
          .generation = std::stoi(*row[2]),
          .attempts = std::stoi(*row[3]),
          .key = std::move(*row[4]),
          .destination = std::move(destination),
          .agent = std::move(*row[5]),
          .history = row[6] ? history_from(Json::parse(*row[6])) : History()};
}

JsonRows& add_version(JsonRows& rows, const Snapshot& action) {
  return rows.set("key", action.key).set("revision", action.revision).set("generation", action.generation);
}

std::string stored_error(std::string_view error) {
  return storable(utf8_prefix(error, kLongestStoredError));
}

void add_report(JsonRows& rows, const Report& report) {
  rows.next_row().set("id", report.action.id).set("attempts", report.action.attempts);
  if (!report.ticket.empty()) rows.set("ticket", report.ticket);
  rows.set("next", name_of(report.step.next)).set("result", storable_json(report.outcome.result));
  const Outcome& outcome = report.outcome;
  if (!outcome.whole_result.is_null()) rows.set("whole_result", storable_json(outcome.whole_result));
  if (outcome.unfinished) rows.set("unfinished", true);
  // The ticket names all the rest.
  if (report.step.next == Next::sent && !report.ticket.empty() && !outcome.unfinished) return;
  if (report.denial)
    rows.set("denied_key", report.denial->key).set("denied_by", report.denial->settings_hash);
  add_version(rows, report.action)
      .set("attempted", report.attempted)
      .set("presumed", report.presumed)
      .set("repeatable", report.step.repeatable)
      .set("inconclusive_lookups", report.step.inconclusive_lookups)
      .set("settled_by", report.step.settled_by)
      .set("fact", name_of(report.outcome.fact))
      .set("error", stored_error(trim(report.step.remark + " " + report.outcome.error)))
      .set("delay_ms", report.step.delay.count())
      .set("doubt", report.step.doubt)
      .set("arrived", outcome.arrived)
      .set("refused", report.step.refused)
      .set("counts", report.step.counts);
}

void add_request(JsonRows& rows, const PassRequest& request) {
  rows.next_row().set("id", request.action.id).set("attempts", request.action.attempts);
  add_version(rows, request.action).set("ticket", request.ticket).set("provider_key", request.provider_key);
  rows.set("call_hash", request.call_hash).set("settling_ms", request.settling.count());
  if (!request.reference.empty()) rows.set("reference", storable(request.reference));
  if (request.repeat_window) rows.set("repeat_ms", request.repeat_window->count());
  if (!request.lookup_hash.empty()) {
    rows.set("receiver_hash", request.receiver_hash).set("lookup_hash", request.lookup_hash);
  }
}

std::string id_array(const std::vector<ActionId>& ids) {
  return fmt::format("{{{}}}", fmt::join(ids, ","));
}

std::unordered_set<ActionId> id_set(const Json& ids) {
  std::unordered_set<ActionId> set;
  for (const Json& id : ids.items()) set.insert(id.integer());
  return set;
}

}  // namespace

void prepare_for_dispatch(Connection& connection) {
  if (!may_call_dispatch(connection)) {
    throw SqlError("42501",
                   "this login may not dispatch: grant it outbox_dispatcher, or make one with "
                   "`outbox login create NAME --role dispatcher`");
  }
  connection.configure_session(dispatch_settings());
  connection.script("DEALLOCATE ALL");  // a pooler in session mode may lend a session that it hasn't reset
  connection.prepare_statements();
  connection.listen("outbox");
}

void try_dispatch_calls(Connection& connection) {
  connection.transaction([&] {
    connection.script("SAVEPOINT trial");
    connection.configure_session(dispatch_settings());
    connection.listen("outbox");
    connection.script("SELECT outbox_private.try_server(); ROLLBACK TO trial");
  });
}

std::optional<LeaderLease> take_over(Connection& connection, const Candidate& candidate) {
  require_current_schema(connection);
  const Json lease = connection.json(
      "SELECT outbox_private.take_over($1, $2, $3, $4, $6) WHERE outbox_private.on_time($5)",
      {candidate.name, candidate.destinations.dump(), std::to_string(candidate.known_beat),
       candidate.trust_failover ? "t" : "f", expected_readings(candidate.clock), candidate.settings.dump()});
  if (lease.is_null()) return std::nullopt;
  // A migration may have come in between. Any later one ends this epoch.
  require_current_schema(connection);
  return LeaderLease{lease["epoch"].integer(), lease["beat"].integer(), candidate.clock};
}

void republish(Connection& connection, Epoch epoch, const Json& destinations, const Json& settings) {
  connection.json("SELECT to_jsonb(outbox_private.republish($1, $2, $3))",
                  {std::to_string(epoch), destinations.dump(), settings.dump()});
}

void step_down(Connection& connection, Epoch epoch) {
  connection.query("SELECT outbox_private.step_down($1)", {std::to_string(epoch)});
}

std::optional<Tick> scheduler_tick(Connection& connection, LeaderLease& lease, const Json& cursor) {
  const Json answer = call_on_time(connection, lease.clock,
                                   "outbox_private.scheduler_tick($1, $2, nullif($3::jsonb, 'null'))",
                                   {std::to_string(lease.epoch), std::to_string(lease.beat), cursor.dump()});
  if (answer.is_null()) return std::nullopt;
  lease.beat = answer["beat"].integer();
  Tick tick{.busy = answer["busy"].boolean(), .cursor = answer["cursor"]};
  if (!cursor.is_null()) return tick;
  tick.scan_time = Micros(answer["scan_us"].integer());
  for (const Json& head : answer["ready"].items()) {
    const Json::Array& columns = head.items();
    tick.ready[columns.at(0).string()][columns.at(1).string()] = {columns.at(2).integer(),
                                                                  columns.at(3).integer()};
  }
  return tick;
}

bool set_idle(Connection& connection, bool idle) {
  return connection.text("SELECT outbox_private.set_idle($1)", {idle ? "t" : "f"}) == "t";
}

Allowance read_allowance(Connection& connection, const Want& want, const std::vector<ActionId>& in_hand) {
  const Json answer = connection.json("SELECT outbox_private.allowance($1, $2, $3)",
                                      {want.destination, std::to_string(want.actions), id_array(in_hand)});
  Allowance allowance{.room = static_cast<std::size_t>(answer["room"].integer())};
  if (!answer["wait_ms"].is_null()) allowance.wait = Duration(answer["wait_ms"].integer());
  return allowance;
}

std::vector<DueAction> read_due(Connection& connection, const Want& want, const Cursors& cursors,
                                const std::vector<ActionId>& busy, const ExpectedClock& clock) {
  JsonRows heads;
  for (const auto& [agent, cursor] : cursors) {
    heads.next_row().set("agent", agent).set("release_us", cursor.release_us).set("id", cursor.id);
  }
  std::vector<DueAction> due;
  for (Values& row : connection.query(
           "SELECT * FROM outbox_private.due($1, $2, $3, $4, $5, $6) WHERE outbox_private.on_time($7)",
           {want.destination, std::to_string(want.actions), std::to_string(want.bytes),
            want.room ? std::optional(std::to_string(*want.room)) : std::nullopt, id_array(busy),
            std::move(heads).finish(), expected_readings(clock)})) {
    const auto column = [&](std::size_t index) {
      return std::move(row[kSnapshotColumns + index]).value_or("");
    };
    due.push_back(
        {snapshot_from(row, want.destination), column(0), column(1), column(2), std::stoul(column(3))});
    due.back().next = {std::stoll(column(4)), due.back().action.id + 1};
    due.back().more = column(5) == "t";
  }
  return due;
}

std::string open_link(Connection& connection, ActionId digest, const std::string& secret) {
  return connection.text("SELECT outbox_private.open_link($1, $2)", {std::to_string(digest), secret});
}

std::vector<Orphan> read_orphans(Connection& connection, std::optional<Epoch> epoch,
                                 const std::vector<std::string>& tickets) {
  std::vector<Orphan> orphans;
  for (Values& row : connection.query("SELECT * FROM outbox_private.orphans($1, string_to_array($2, ' '))",
                                      {std::to_string(epoch.value_or(-1)), storable(join(tickets, " "))})) {
    orphans.push_back({snapshot_from(row, *row[kSnapshotColumns]), *row[kSnapshotColumns + 1],
                       row[kSnapshotColumns + 2] == "t"});
  }
  return orphans;
}

CommittedBatch commit_batch(Connection& connection, std::optional<LeaderLease> lease,
                            const std::vector<const Report*>& reports,
                            const std::vector<const PassRequest*>& requests) {
  JsonRows report_rows;
  std::unordered_set<ActionId> left_over;
  for (const Report* report : reports) {
    if (report_rows.bytes() > kMostReportBytes && !report->outcome.whole_result.is_null()) {
      left_over.insert(report->action.id);
    } else {
      add_report(report_rows, *report);
    }
  }
  JsonRows request_rows;
  for (const PassRequest* request : requests) add_request(request_rows, *request);

  const LeaderLease own = lease.value_or(LeaderLease{.epoch = -1});
  const Json answer = connection.json(
      "SELECT outbox_private.commit_batch($1, $2, $3, CASE WHEN outbox_private.on_time($5) THEN "
      "$4::jsonb ELSE '[]' END)",
      {std::to_string(own.epoch), std::to_string(own.beat), std::move(report_rows).finish(),
       std::move(request_rows).finish(), expected_readings(own.clock)});
  left_over.merge(id_set(answer["locked"]));
  return {.active = answer["active"].boolean(),
          .passed = id_set(answer["passed"]),
          .locked = std::move(left_over),
          .woke = answer["woke"].boolean()};
}

void mark_destination(Connection& connection, Epoch epoch, const std::string& destination,
                      const Outage& outage) {
  connection.query("SELECT outbox_private.mark_destination($1, $2, nullif($3, ''), $4, $5)",
                   {std::to_string(epoch), destination, stored_error(outage.problem),
                    std::to_string(outage.rest.length.count()), outage.rest.as_asked ? "t" : "f"});
}

std::map<std::string, Outage> read_outages(Connection& connection) {
  const Json found = connection.json("SELECT outbox_private.outages()");
  std::map<std::string, Outage> outages;
  for (const auto& [name, outage] : found.members()) {
    outages[name] = {.problem = outage["problem"].text(),
                     .rest = {Duration(outage["rest_ms"].integer()), outage["as_asked"] == Json(true)}};
  }
  return outages;
}

}  // namespace outbox::store
