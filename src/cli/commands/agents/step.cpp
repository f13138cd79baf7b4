// A command's result is {"stdout"} or {"stdout_base64"}, or {"stdout_refused": BYTES} if it was too large.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "cli/commands/agents/supervisor.h"
#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "core/crypto.h"
#include "core/text.h"
#include "store/arguments.h"
#include "store/ledger.h"

namespace outbox::cli {
namespace {

constexpr Duration kRecordingPatience = 60s;
constexpr int kNotStartedStatus = 127;

Json result_of(const ChildExit& end) {
  // Room for the space that PostgreSQL puts after the colon.
  const auto fits = [](const Json& result) { return result.dump().size() < kMostStoredBytes; };
  if (end.output_bytes <= kMostStoredBytes) {
    Json text = Json::object({{"stdout", end.output}});
    if (storable(end.output) == end.output && fits(text)) return text;
    Json bytes = Json::object({{"stdout_base64", to_base64(end.output)}});
    if (fits(bytes)) return bytes;
  }
  return Json::object({{"stdout_refused", end.output_bytes}});
}

void refuse_if_unstored(const std::string& key, const Json& result) {
  if (!result.is_object() || result["stdout_refused"].is_null()) return;
  throw Failed(
      "the step {} is done and won't run again, but its {} bytes of "
      "output don't fit the limit of 25 MiB and were not stored; "
      "have the command write to a file, and use `outbox reset-step`",
      key, result["stdout_refused"].text());
}

// A step that was finished some other way has any JSON as its result.
std::string output_in(const Json& result) {
  if (result.is_object() && result.members().size() == 1 && result.members()[0].second.is_string()) {
    const auto& [name, value] = result.members()[0];
    if (name == "stdout") return value.string();
    if (const auto bytes = name == "stdout_base64" ? from_base64(value.string()) : std::nullopt)
      return *bytes;
  }
  return result.is_null() ? "" : result.dump() + "\n";
}

int skip_step(const std::string& key, const Json& answer) {
  if (answer["outcome"] == "busy") throw Busy("another run is doing the step {}", key);
  if (answer["outcome"] == "abandoned") {
    throw TooLate(
        "the step {} was cut off and may have done its work, so --once doesn't run it again; "
        "`outbox reset-step` allows that",
        key);
  }
  refuse_if_unstored(key, answer["result"]);
  print_bytes(output_in(answer["result"]));
  return 0;
}

// Retries through a restart of the database, because work that isn't recorded would be done again.
void record_step(ReconnectingConnection& reconnecting, os::Signals& signals, const char* function,
                 const Json& arguments) {
  const os::Instant deadline = os::BootClock::now() + kRecordingPatience;
  bool recorded = false;
  do {
    try {
      reconnecting.run([&](store::Connection& database) {
        recorded = !store::call_ledger(database, function, arguments).is_null();
      });
    } catch (const store::SqlError& error) {
      if (error.failure() != Failure::busy) throw;
    }
    if (recorded) return;
  } while (os::BootClock::now() < deadline && !is_termination_signal(signals.wait(250ms).value_or(0)));
  throw Failed("the end of the step {} could not be recorded, so it will count as abandoned",
               arguments["key"].text());
}

int record_step_outcome(ReconnectingConnection& reconnecting, os::Signals& signals, Json step,
                        const ChildExit& end) {
  const std::string key = step["key"].text();
  if (end.lease_lost) throw TooLate("the lease on the step {} was lost, so its command was ended", key);
  if (end.status > 128 && end.status < 128 + NSIG) {
    // A command that a signal ended may have done part of its work, so it counts as a crash, not a failure.
    record_step(reconnecting, signals, "extend_step", step.set("lease", "0s"));
  } else if (end.status != 0) {
    record_step(reconnecting, signals, "fail_step",
                step.set("error", fmt::format("exit status {}", end.status)));
  } else {
    record_step(reconnecting, signals, "finish_step", step.set("result", result_of(end)));
    refuse_if_unstored(key, step["result"]);
    if (end.write_error == EPIPE) throw OutputClosed();
    if (end.write_error != 0) {
      throw Failed("the step {} is done, but its output could not be written: {}", key,
                   std::strerror(end.write_error));
    }
  }
  return end.status;
}

int run_step(Context& context) {
  const std::string& key = context.required("KEY");
  const std::string asked_lease = context.value("lease").value_or("");
  const Duration length = asked_lease.empty() ? 60s : store::duration_argument("--lease", asked_lease);
  if (length < 1s) throw BadInput("--lease must be at least 1s");
  const std::optional<std::string> run = context.run_name();
  store::Connection database = context.connect();
  const os::Instant asked = os::BootClock::now();
  const Json answer = store::call_ledger(database, "begin_step",
                                         Json::object({{"key", key},
                                                       {"run", run},
                                                       {"lease", fmt::format("{}ms", length.count())},
                                                       {"ttl", context.value("ttl")},
                                                       {"once", context.has("once")}}));
  if (answer["outcome"] != "go") return skip_step(key, answer);

  os::Signals signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGTTIN, SIGTTOU};
  ReconnectingConnection reconnecting(context, std::move(database));
  Json step = Json::object({{"key", key}, {"token", answer["token"]}});
  const os::ProcessOptions options{.argv = context.values("CMD"),
                                   .env = {{"OUTBOX_RUN", run},
                                           {"OUTBOX_STEP_TOKEN", answer["token"].text()},
                                           {"OUTBOX_STEP_PREVIOUS", answer["previous"].text()}}};
  ChildExit end;
  try {
    const Lease lease(reconnecting, step, length, asked);
    end = run_supervised(options, lease, signals);
  } catch (const os::NotStarted& error) {
    print_notice(error.what());
    record_step(reconnecting, signals, "fail_step", step.set("error", storable(error.what())));
    return kNotStartedStatus;
  }
  return record_step_outcome(reconnecting, signals, step, end);
}

int run_reset_step(Context& context) {
  store::Connection database = context.connect();
  const Json step =
      store::call_ledger(database, "reset_step", Json::object({{"key", context.required("KEY")}}));
  context.json() ? print_json(step) : print_line(step["key"].text() + ": will run again");
  return 0;
}

}  // namespace

Command step_command() {
  return {.name = "step",
          .summary = "Run a command unless it has already succeeded under this key",
          .details =
              "Its standard output is stored, and later calls print that instead of running it. After a "
              "failure or a crash it "
              "runs again. The exit status is the command's, or 75 while another run is doing the step.",
          .arguments = {{.name = "KEY", .help = "Names the work, and is the same each time the job runs"},
                        {.name = "CMD", .help = "The program and its arguments", .program = true}},
          .options = {{"run", "RUN", "The job's run that this belongs to (or OUTBOX_RUN)"},
                      {"lease", "DURATION", "How long after a crash the step stays busy. Default: 60s"},
                      {"ttl", "DURATION", "Forget the step this long after it ends. Default: never"},
                      {"once", "", "After a crash, exit with 3 instead of running it again"}},
          .examples = {"outbox step research-2030-W30 -- ./research.sh",
                       "outbox step import-771 --once --run nightly-42 -- ./import 771"},
          .run = run_step};
}

Command reset_step_command() {
  return {.name = "reset-step",
          .summary = "Let a finished or abandoned step run again",
          .details = "Its stored result is dropped. The keys of the actions that it queued stay spent.",
          .arguments = {{.name = "KEY", .help = "The step's key"}},
          .examples = {"outbox reset-step research-2030-W30"},
          .run = run_reset_step};
}

}  // namespace outbox::cli
