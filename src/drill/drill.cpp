#include "drill/drill.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "core/text.h"
#include "drill/staging.h"
#include "os/clock.h"

namespace outbox::drill {
namespace {

constexpr Duration kLongestDrillStall = 2min;

// Reduces a PostgreSQL URL to its host, port and database, for comparison. Other text is returned as it is.
std::string database_named_by(std::string_view url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) return std::string(url);
  url.remove_prefix(url.find("//") + 2);
  const std::size_t at = url.substr(0, url.find('/')).rfind('@');
  if (at != std::string_view::npos) url.remove_prefix(at + 1);
  return "postgresql://" + replace_all(url.substr(0, url.find('?')), ":5432/", "/");
}

// Unsets Outbox's and libpq's variables, which would otherwise apply to staging and be inherited by the job.
// Returns the names of other variables that hold a URL of the production database, with any login.
std::vector<std::string> unset_production_variables(const std::string& url) {
  std::vector<std::string> to_unset;
  std::vector<std::string> aliases;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const bool ours = name.starts_with("OUTBOX_") && name != "OUTBOX_POSTGRES_BIN";
    const bool is_libpq = name.starts_with("PG") && name.find('_') == std::string::npos;
    if (ours || is_libpq || name == "CREDENTIALS_DIRECTORY" || name == "NOTIFY_SOCKET") {
      to_unset.push_back(name);
    } else if (database_named_by(text.substr(text.find('=') + 1)) == database_named_by(url)) {
      aliases.push_back(name);
    }
  }
  for (const std::string& name : to_unset) unsetenv(name.c_str());
  return aliases;
}

class Drill {
 public:
  Drill(const DrillPlan& plan, os::Signals& signals) : plan_(plan), signals_(signals) {}

  void copy(store::Connection production) {
    staging_.copy(production, plan_, [&](const std::string& doing) { checkpoint(doing, 0ms); });
    if (plan_.agent &&
        database().text("SELECT 1 FROM drill.copied WHERE agent = $1 LIMIT 1", {plan_.agent}).empty()) {
      throw BadInput("--agent: no action was queued by \"{}\"", *plan_.agent);
    }
    begin_round(plan_.job.empty() ? 1 : 0);
    staging_.start_dispatcher(plan_.program);
    drain();
  }

  void replay() {
    begin_round(2);
    std::int64_t fired = 0;
    for (std::string last = "0";;) {
      const Json batch = database().json("SELECT drill.fire_again($1)", {last});
      if (batch.is_null()) break;
      last = batch["last"].text();
      fired += batch["count"].integer();
      checkpoint(fmt::format("firing again, {} so far", fired), 0ms);
    }
    drain();
  }

  // Returns each run's exit status. If the first run fails, there is no second.
  std::vector<int> run_job_twice(const std::vector<std::string>& url_aliases) {
    os::Environment env = staging_.prepare_job(plan_.program);
    for (const std::string& name : url_aliases) env[name] = env["OUTBOX_DATABASE_URL"];
    std::vector<int> statuses;
    for (const int round : {1, 2}) {
      // Within one second, a key made of the time would be the same in both runs.
      if (round == 2) checkpoint("waiting for the clock to move on", 1s);
      begin_round(round);
      statuses.push_back(run_job(env));
      drain();
      if (statuses.back() != 0) break;
    }
    return statuses;
  }

  Json findings() {
    checkpoint("comparing", 0ms);
    database().script("ANALYZE");
    return database().json("SELECT drill.findings($1)", {plan_.job.empty() ? "false" : "true"});
  }

 private:
  store::Connection& database() { return staging_.database(); }

  // Reports progress, waits for up to `limit`, and throws if a signal has come.
  void checkpoint(const std::string& doing, Duration limit) {
    plan_.progress(doing);
    if (signals_.wait(limit)) throw Failed("the drill was interrupted, and shows nothing");
  }

  void begin_round(int round) {
    round_ = round;
    if (round > 0) database().query("SELECT drill.begin_round($1)", {std::to_string(round)});
  }

  // Waits until the dispatcher has sent all that it can.
  void drain() {
    std::size_t sent = 0;
    for (os::Instant last_progress = os::BootClock::now();;) {
      database().script("SELECT drill.hasten()");
      const bool busy = database().text("SELECT drill.is_busy()") == "t";
      const std::size_t more = staging_.collect(round_);
      if (!busy) return;
      sent += more;
      if (more > 0) last_progress = os::BootClock::now();
      if (os::BootClock::now() - last_progress > kLongestDrillStall) {
        throw Failed("the drill's dispatcher has sent nothing for {}, after {} actions",
                     format_duration(kLongestDrillStall), sent);
      }
      checkpoint(fmt::format("sending, {} so far", sent), sent < 1000 ? 50ms : 500ms);
    }
  }

  int run_job(const os::Environment& env) {
    // The job writes to standard error, since standard output is reserved for the report.
    os::Process job({.argv = plan_.job, .env = env, .out = STDERR_FILENO, .guard_group = true});
    try {
      for (;;) {
        if (const auto status = job.wait(100ms)) return *status;
        database().script("SELECT drill.hasten()");
        staging_.collect(round_);
        checkpoint(fmt::format("waiting for run {} of the job", round_), 0ms);
      }
    } catch (const Error&) {
      job.stop(SIGTERM, 5s);
      throw;
    }
  }

  const DrillPlan& plan_;
  os::Signals& signals_;
  Staging staging_;
  int round_ = 0;
};

const char* drill_verdict(const Json& report, const std::vector<int>& statuses) {
  const auto any = [&](const char* list) { return report[list]["count"].integer() > 0; };
  if (any("mismatches") || any("repeated")) return "failed";
  if (statuses.empty()) {
    if (report["same_payload"]["suspect"].integer() > 0) return "failed";
    return report["rounds"].items().front()["effects"].integer() > 0 ? "passed" : "untested";
  }
  if (statuses.back() != 0) return "job_failed";
  for (const Json& round : report["rounds"].items()) {
    for (const char* sign : {"queued", "duplicates", "steps_skipped"}) {
      if (round[sign].integer() > 0) return "passed";
    }
  }
  return "untested";
}

}  // namespace

Json run_drill(store::Connection production, const DrillPlan& plan, os::Signals& signals) {
  const std::vector<std::string> url_aliases = unset_production_variables(plan.production_url);
  Drill drill(plan, signals);
  drill.copy(std::move(production));
  std::vector<int> statuses;
  if (plan.job.empty()) {
    drill.replay();
  } else {
    statuses = drill.run_job_twice(url_aliases);
  }
  Json report = drill.findings();
  Json rounds = report["rounds"];
  for (std::size_t i = 0; i < statuses.size(); ++i) rounds.items().at(i).set("status", statuses[i]);
  return report.set("rounds", rounds)
      .set("mode", plan.job.empty() ? "replay" : "job")
      .set("since", format_duration(plan.since))
      .set("verdict", drill_verdict(report, statuses));
}

}  // namespace outbox::drill
