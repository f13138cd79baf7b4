#include "drill/drill.h"

#include <fmt/core.h>
#include <unistd.h>

#include "drill/job_environment.h"
#include "drill/production.h"
#include "drill/staging.h"
#include "os/clock.h"

namespace outbox::drill {
namespace {

constexpr Duration kLongestDrillStall = 2min;

class Drill {
 public:
  Drill(const DrillPlan& plan, os::Signals& signals) : plan_(plan), signals_(signals) {}

  void replay(store::Connection production) {
    {
      store::Connection closed_afterwards = std::move(production);
      copy(closed_afterwards);
    }
    send_copied();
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

  // Returns each run's exit status. There is no second run if the first fails, or may have gone to
  // production.
  std::vector<int> run_job_twice(store::Connection connection, const JobEnvironment& environment) {
    copy(connection);
    send_copied();
    Production production(std::move(connection), database());
    const JobAccess access = staging_.prepare_job(plan_);
    // The job writes to standard error, since standard output is reserved for the report.
    os::ProcessOptions job{.argv = plan_.job,
                           .env = environment.leading_to(staging_, access),
                           .out = STDERR_FILENO,
                           .guard_group = true};
    if (std::string& name = job.argv.front(); name.find('/') == std::string::npos) {
      name = os::find_program(name, access.programs).value_or(name);
    }
    std::vector<int> statuses;
    for (const int round : {1, 2}) {
      // Within one second, a key made of the time would be the same in both runs.
      if (round == 2) checkpoint("waiting for the clock to move on", 1s);
      begin_round(round);
      production.begin_run(round);
      statuses.push_back(run_job(job, production));
      production.end_run();
      drain();
      if (statuses.back() != 0 || database().text("SELECT drill.may_have_missed_the_copy()") == "t") break;
    }
    staging_.collect_refusals();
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

  void copy(store::Connection& production) {
    staging_.copy(production, plan_, [&](const std::string& doing) { checkpoint(doing, 0ms); });
    if (plan_.agent &&
        database().text("SELECT 1 FROM drill.copied WHERE agent = $1 LIMIT 1", {plan_.agent}).empty()) {
      throw BadInput("--agent: no action was queued by \"{}\"", *plan_.agent);
    }
  }

  // Starts the dispatcher, and waits until it has sent what the copy came with.
  void send_copied() {
    begin_round(plan_.job.empty() ? 1 : 0);
    staging_.start_dispatcher(plan_.program);
    drain();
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

  int run_job(const os::ProcessOptions& options, Production& production) {
    os::Process job(options);
    try {
      for (;;) {
        if (const auto status = job.wait(production.relay_reads() ? 10ms : 100ms)) return *status;
        Descendants::reap_orphans();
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
  if (any("mismatches") || any("repeated") || any("lost")) return "failed";
  if (report["in_production"]["suspect"].integer() > 0) return "failed";
  if (statuses.empty()) {
    if (report["same_payload"]["suspect"].integer() > 0) return "failed";
    return report["rounds"].items().front()["effects"].integer() > 0 ? "passed" : "untested";
  }
  if (statuses.back() != 0) return "job_failed";
  if (any("unanswered")) return "untested";
  for (const Json& round : report["rounds"].items()) {
    for (const char* sign : {"queued", "duplicates", "steps_skipped"}) {
      if (round[sign].integer() > 0) return "passed";
    }
  }
  return "untested";
}

}  // namespace

Json run_drill(store::Connection production, const DrillPlan& plan, os::Signals& signals) {
  const JobEnvironment environment(plan.production_url);
  Drill drill(plan, signals);
  std::vector<int> statuses;
  if (plan.job.empty()) {
    drill.replay(std::move(production));
  } else {
    statuses = drill.run_job_twice(std::move(production), environment);
  }
  Json report = drill.findings();
  Json rounds = report["rounds"];
  for (std::size_t i = 0; i < statuses.size(); ++i) rounds.items().at(i).set("status", statuses[i]);
  report.set("rounds", rounds)
      .set("mode", plan.job.empty() ? "replay" : "job")
      .set("since", format_duration(plan.since))
      .set("verdict", drill_verdict(report, statuses));
  // jsonb has sorted the members, and those of later releases belong at the end.
  for (const char* name : {"lost", "lookalikes", "warnings", "proposals", "unanswered", "in_production"}) {
    Json list = report[name];
    report.erase(name);
    report.set(name, std::move(list));
  }
  return report;
}

}  // namespace outbox::drill
