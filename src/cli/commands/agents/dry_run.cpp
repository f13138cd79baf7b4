#include "cli/commands/agents/dry_run.h"

#include <fmt/core.h>

#include "cli/format/describe.h"
#include "cli/format/payload.h"
#include "cli/framework/output.h"
#include "core/text.h"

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
                              'payload', (SELECT a.payload FROM outbox.actions a WHERE a.key = $1))
    FROM outbox.destinations d WHERE d.name = $2)",
                                   {receipt["key"].text(), receipt["destination"].text()});
  receipt.set("dry_run", true).set("guards", found["guards"]);
  if (receipt["outcome"] != "duplicate") receipt.set("kind", found["kind"]).set("payload", found["payload"]);
  receipt.set("message", fmt::format("Dry run: nothing was stored. The action {}.", forecast(receipt)));
  return receipt;
}

}  // namespace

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
    print_line(fmt::format("{}: {}", receipt["key"].text(), forecast(receipt)));
    print_field("Destination", receipt["destination"].text());
    std::vector<std::string> guards;
    for (const auto& guard : receipt["guards"].members()) guards.push_back(guard.first);
    print_field("Guards", join(guards, ", "));
    print_field("Waits for", in_one_line(receipt["blocked_by"]));
    for (const Json& flag : receipt["flags"].items()) {
      print_field("Flag", fmt::format("{}: {}", flag["code"].text(), flag["message"].text()));
    }
    for (const Json& warning : receipt["warnings"].items()) print_field("Warning", warning.text());
    if (!receipt["payload"].is_null()) print_payload(receipt["kind"], receipt["payload"]);
    print_line();
  }
  print_line("Dry run: nothing was stored.");
}

}  // namespace outbox::cli
