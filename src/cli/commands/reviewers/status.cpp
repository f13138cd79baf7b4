#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/format/table.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

std::string condition_of(const Json& destination, const Json& now) {
  std::vector<std::string> parts;
  if (destination["removed"] == Json(true)) parts.emplace_back("no longer configured");
  if (destination["paused"] == Json(true)) parts.emplace_back("paused");
  if (!destination["down_since"].is_null()) {
    parts.push_back("went down " + relative_time(destination["down_since"], now));
  }
  if (!destination["lookup_wrong"].is_null()) parts.emplace_back("its lookup is wrong");
  if (!destination["mailbox_problem"].is_null()) parts.emplace_back("its bounces can't be read");
  if (const Json& untold = destination["awaiting_notice"]; !untold.is_null() && untold != Json(0)) {
    parts.push_back(untold.text() + " waiting until a person has been told");
  }
  return parts.empty() ? "ok" : join(parts, ", ");
}

void print_status(const Json& status) {
  const Json& dispatcher = status["dispatcher"];
  print_line(dispatcher["alive"] == Json(true)
                 ? fmt::format("Dispatcher: {}, active since {}", dispatcher["name"].text(),
                               local_time(dispatcher["since"]))
                 : "Dispatcher: none is running, so nothing is sent: start `outbox run`, or see `systemctl "
                   "status outbox`");
  for (const Json& pause : status["paused"].items()) print_line("Pause: " + describe_pause(pause));
  for (const Json& destination : status["destinations"].items()) {
    if (!destination["down_since"].is_null())
      print_line("Down: " + describe_outage(destination, status["now"]));
    if (!destination["lookup_wrong"].is_null()) print_line("Lookup: " + destination["lookup_wrong"].text());
    if (!destination["mailbox_problem"].is_null())
      print_line("Mailbox: " + destination["mailbox_problem"].text());
  }

  if (!status["notice_problem"].is_null()) print_line("Notices: " + status["notice_problem"].text());
  if (!status["chain_problem"].is_null())
    print_line("Log: {}. Run `outbox log --verify`", status["chain_problem"].text());

  print_line();
  Table counts({{"STATE"}, {"ACTIONS"}});
  for (const char* state : kOpenStates) {
    const Json& count = status["counts"][state];
    counts.add({state, count.text() + (status["exact"] == Json(false) && count == Json(10'000) ? "+" : "")});
  }
  counts.print();
  // The table leaves out what is sent but unfinished.
  if (status["attention"] != Json(0)) print_line("Some actions need a person: `outbox list --attention`");

  print_line();
  Table table({{"DESTINATION"}, {"KIND"}, {"REVIEW"}, {"CONDITION", 20}});
  for (const Json& destination : status["destinations"].items()) {
    const auto hold =
        std::chrono::round<Duration>(std::chrono::duration<double>(destination["hold_seconds"].real()));
    table.add({destination["name"].text(), destination["kind"].text(),
               destination["approval_required"] == Json(true) ? "approval" : "hold " + format_duration(hold),
               condition_of(destination, status["now"])});
  }
  if (status["destinations"].items().empty())
    return print_line("No destinations: `outbox migrate` publishes the config's.");
  table.print();
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Show the dispatcher, pauses, counts and destinations",
      .examples = {"outbox status", "outbox status --json | jq .counts.in_doubt"},
      .run =
          [](Context& context) {
            store::Connection database = context.connect();
            const Json status = store::status(database);
            context.json() ? print_json(status) : print_status(status);
            return 0;
          },
  };
}

}  // namespace outbox::cli
