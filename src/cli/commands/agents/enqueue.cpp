#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>

#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/format/table.h"
#include "cli/framework/input.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/actions.h"

namespace outbox::cli {
namespace {

std::string forecast(const Json& receipt) {
  const std::string state = receipt["state"].text();
  if (receipt["outcome"] == "duplicate")
    return "would be skipped as a duplicate: the first action is " + state;
  return fmt::format("would be {}, and {}", receipt["outcome"].text(),
                     state == "held" ? "held until " + receipt["release_at"].text() + " at least"
                                     : "wait for a person's approval");
}

Json with_dry_run_details(store::Connection& database, Json receipt) {
  const Json found = database.json(R"(
    SELECT jsonb_build_object('kind', d.kind, 'guards', d.guards,
                              'format', (SELECT outbox.inspect(a.key) -> 'format' FROM outbox.actions a WHERE a.key = $1),
                              'calendar', (SELECT outbox.inspect(a.key) #> '{action, calendar}' FROM outbox.actions a
                                           WHERE a.key = $1 AND a.payload ? 'calendar'),
                              'payload', (SELECT a.payload FROM outbox.actions a WHERE a.key = $1))
    FROM outbox.destinations d WHERE d.name = $2)",
                                   {receipt["key"].text(), receipt["destination"].text()});
  receipt.set("dry_run", true).set("guards", found["guards"]);
  if (receipt["outcome"] != "duplicate") {
    receipt.set("kind", found["kind"]).set("format", found["format"]).set("payload", found["payload"]);
    if (!found["calendar"].is_null()) receipt.set("calendar", found["calendar"]);
  }
  receipt.set("message", fmt::format("Dry run: nothing was stored. The action {}.", forecast(receipt)));
  return receipt;
}

// --dry-run is the real enqueue, in a transaction that is rolled back, so no guard can answer otherwise.
// `enqueue_all` returns an array of receipts. Each gains "dry_run", and the destination's "guards"; unless it
// is a duplicate, also the "kind", the "format" and the "payload" that would be sent.
Json run_and_roll_back(store::Connection& database, const std::function<Json()>& enqueue_all) {
  Json described = Json::array();
  database.transaction([&] {
    database.script("SAVEPOINT dry_run");
    const Json receipts = enqueue_all();
    for (const Json& receipt : receipts.items()) described.push_back(with_dry_run_details(database, receipt));
    database.script("ROLLBACK TO dry_run");
  });
  return described;
}

void print_dry_run(const Json& receipts) {
  for (const Json& receipt : receipts.items()) {
    print_line("{}: {}", receipt["key"].text(), forecast(receipt));
    print_field("Destination", receipt["destination"].text());
    print_field("Guards",
                join(texts_of(receipt["guards"].members(), &Json::Object::value_type::first), ", "));
    print_field("Waits for", in_one_line(receipt["blocked_by"]));
    print_flags(receipt);
    if (!receipt["payload"].is_null()) print_payload(receipt["format"], receipt);
    print_line();
  }
  print_line("Dry run: nothing was stored.");
}

std::vector<Option> single_action_options() {
  return {
      {"payload", "JSON",
       "The payload; or @FILE, or - for standard input. Default: what is piped in, else {}"},
      {"not-before", "TIME", "Send no earlier than this time, which needs a zone"},
      {"expires-at", "TIME", "Never send it after this time"},
      {.name = "after",
       .value = "KEY",
       .help = "Wait until this action is sent; may be repeated",
       .repeated = true},
      {"bind", "JSON", "Parts of earlier actions' results to put into the payload"},
      {"run", "RUN", "The job's run that this belongs to (or OUTBOX_RUN)"},
      {"reason", "TEXT", "Why it is to be sent, for the reviewer"},
      {"if-different", "WHAT", "If the key is known with another payload: error or replace"},
  };
}

Json given_payload(const Context& context) {
  if (const auto payload = context.value("payload")) return read_json_option("--payload", *payload);
  // Ignoring a piped payload would spend the key on an empty one. A terminal or /dev/null holds no payload.
  struct stat input {};
  const bool piped = fstat(STDIN_FILENO, &input) == 0 && !S_ISCHR(input.st_mode);
  return piped ? read_json_file("-") : Json::object();
}

int enqueue_one(Context& context) {
  if (!context.has("DESTINATION")) {
    throw BadInput("enqueue needs KEY and DESTINATION, or --batch FILE (see `outbox enqueue --help`)");
  }
  Json arguments =
      Json::object({{"key", context.required("KEY")}, {"destination", context.required("DESTINATION")}});
  arguments.set("payload", given_payload(context));
  for (const char* name : {"not-before", "expires-at", "reason", "if-different"}) {
    arguments.set(replace_all(name, "-", "_"), context.value(name));
  }
  arguments.set("run", context.run_name());
  const std::vector<std::string> parents = context.values("after");
  // Most likely an unset shell variable, and without it the action would go too early.
  if (std::ranges::count(parents, "") != 0) throw BadInput("--after is empty");
  if (!parents.empty()) arguments.set("after_keys", Json(Json::Array(parents.begin(), parents.end())));
  const std::string bind = context.value("bind").value_or("");
  if (!bind.empty()) arguments.set("bind", read_json_option("--bind", bind));
  store::Connection database = context.connect();
  if (context.has("dry-run")) {
    const Json receipts =
        run_and_roll_back(database, [&] { return Json::array({store::enqueue(database, arguments)}); });
    context.json() ? print_json(receipts.items().front()) : print_dry_run(receipts);
  } else {
    print_receipt(context, store::enqueue(database, arguments));
  }
  return 0;
}

void print_batch_receipts(const Json& receipts) {
  Table table({{"KEY"}, {"OUTCOME"}, {"STATE"}});
  std::map<std::string, int> counts;
  for (const Json& receipt : receipts.items()) {
    const std::string outcome = receipt["outcome"].text();
    const bool differs = outcome == "duplicate" && receipt["differs"] == Json(true);
    table.add({receipt["key"].text(), differs ? "duplicate (differs)" : outcome, receipt["state"].text()});
    print_warnings(receipt);
    ++counts[outcome];
  }
  if (!counts.empty()) table.print();
  print_line("{} queued, {} duplicate, {} replaced", counts["queued"], counts["duplicate"],
             counts["replaced"]);
}

int enqueue_batch(Context& context) {
  if (context.has("KEY")) throw BadInput("--batch takes no KEY: each line has its own");
  for (const Option& option : single_action_options()) {
    if (!context.has(option.name)) continue;
    throw BadInput("--batch takes no --{}: each line has its own", option.name);
  }
  const Batch batch(context.required("batch"));
  store::Connection database = context.connect();
  Json receipts = Json::array();
  const auto enqueue_all = [&] {
    batch.for_each([&](Json arguments) {
      if (arguments.is_object() && arguments["run"].is_null()) arguments.set("run", context.run_name());
      receipts.push_back(store::enqueue(database, arguments));
    });
    return receipts;
  };
  if (context.has("dry-run")) {
    receipts = run_and_roll_back(database, enqueue_all);
    context.json() ? print_json(receipts) : print_dry_run(receipts);
  } else {
    database.transaction(enqueue_all);
    context.json() ? print_json(receipts) : print_batch_receipts(receipts);
  }
  return 0;
}

}  // namespace

Command enqueue_command() {
  std::vector<Option> options = single_action_options();
  options.push_back(
      {"batch", "FILE",
       "Queue many, all or none: JSON Lines or one JSON array of enqueue's arguments; - for standard input"});
  options.push_back({"dry-run", "", "Show what would be sent and which guards would apply; store nothing"});
  return {
      .name = "enqueue",
      .summary = "Queue an action, unless its key is known",
      .details =
          "The key names the work, so it must be the same each time the job runs. A known key is no error: "
          "nothing changes, and the first action's state and result are shown.",
      .arguments = {{"KEY", "Names the work: welcome-client-17; '' if the destination builds it", false},
                    {"DESTINATION", "One that `outbox status` lists", false}},
      .options = std::move(options),
      .examples = {"outbox enqueue welcome-client-17 email --payload \\",
                   R"(  '{"to": "kim@example.com", "subject": "Welcome", "text": "Hello"}')",
                   "outbox enqueue receipt-71 email --payload @mail.json --after charge-71",
                   "outbox enqueue --batch digests.jsonl"},
      .run =
          [](Context& context) {
            return context.has("batch") ? enqueue_batch(context) : enqueue_one(context);
          },
  };
}

}  // namespace outbox::cli
