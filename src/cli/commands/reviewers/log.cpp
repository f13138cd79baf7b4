#include <fmt/core.h>

#include <thread>

#include "cli/commands/commands.h"
#include "cli/commands/reviewers/log_verify.h"
#include "cli/format/describe.h"
#include "cli/framework/context.h"
#include "cli/framework/output.h"
#include "store/events.h"

namespace outbox::cli {
namespace {

store::EventFilter event_filter(const Context& context) {
  store::EventFilter filter{.key = context.value("KEY"),
                            .actor = context.value("actor"),
                            .run = context.value("run"),
                            .types = context.choices("type")};
  if (context.value("since").value_or("").find_first_of("-:") != std::string::npos) {
    filter.since = context.value("since");
  } else {
    filter.within = context.duration("since");
  }
  return filter;
}

void print_event(const Context& context, const Json& event) {
  if (context.json()) return print_json_line(event);
  std::string line = fmt::format("{}  {:<14}  {}  by {}", local_time(event["at"]), event["type"].text(),
                                 event["key"].is_null() ? "-" : event["key"].text(), event["actor"].text());
  if (const std::string detail = in_one_line(event["detail"]); !detail.empty()) line += "  " + detail;
  print_line(line);
}

void check_log_options(const Context& context) {
  const bool verify = context.has("verify");
  for (const std::string name : {"head", "accept"}) {
    if (!verify && context.has(name)) throw BadInput("--{} needs --verify", name);
  }
  for (const std::string name : {"KEY", "follow", "type", "actor", "run", "since", "limit"}) {
    if (verify && context.has(name))
      throw BadInput("--verify reads the whole log, so it takes no {}", name == "KEY" ? name : "--" + name);
  }
}

int run_log(Context& context) {
  check_log_options(context);
  if (context.has("verify")) return verify_log(context);
  const int limit = context.integer("limit", 0, 100'000).value_or(100);
  store::EventReader reader(event_filter(context));
  store::Connection database = context.connect();
  // Fetches one extra event, to learn whether there are earlier ones.
  const Json latest = reader.read_latest(database, limit + 1);
  const bool more = std::ssize(latest.items()) > limit;
  for (const Json& event : std::span(latest.items()).subspan(more ? 1 : 0)) print_event(context, event);
  if (!context.has("follow")) {
    if (more) print_notice("these are the latest {}; --limit shows more", limit);
    return 0;
  }
  for (ReconnectingConnection reconnecting(context, std::move(database));;
       std::this_thread::sleep_for(250ms)) {
    reconnecting.run([&](store::Connection& connection) {
      if (reader.read_new(connection, [&](const Json& event) { print_event(context, event); })) return;
      print_notice("the database was restored or replaced, so some events may have been passed over");
    });
  }
}

}  // namespace

Command log_command() {
  return {
      .name = "log",
      .summary = "Show what was queued, skipped, changed and sent, and by whom",
      .details =
          "Oldest first. With --json, one event a line. --verify compares the log with its hash chain "
          "instead, and the exit status is 1 if they differ or the chain lacks a head.",
      .arguments = {{"KEY", "Only this action's events", false}},
      .options = {{.name = "follow", .help = "Keep printing events as they happen", .letter = 'f'},
                  {.name = "type",
                   .value = "TYPE",
                   .help = "Only these types, separated by commas",
                   .repeated = true},
                  {"actor", "NAME", "Only what this agent or person did"},
                  {"run", "RUN", "Only this run's"},
                  {"since", "WHEN", "A duration back from now, or a time with a zone"},
                  {.name = "limit", .value = "N", .help = "The latest N. Default: 100", .letter = 'n'},
                  {.name = "verify", .help = "Name the events that were changed, removed or inserted"},
                  {.name = "head",
                   .value = "HEAD",
                   .help = "With --verify: a head that the chain must have",
                   .repeated = true},
                  {.name = "accept",
                   .value = "HEAD",
                   .help = "With --verify: record that a restore explains the loss of this head",
                   .repeated = true}},
      .examples = {"outbox log --follow", "outbox log welcome-client-17",
                   "outbox log --type skipped --since 24h --json", "outbox log --verify"},
      .run = run_log,
  };
}

}  // namespace outbox::cli
