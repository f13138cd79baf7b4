#include "store/lookups.h"

#include "core/policy.h"

namespace outbox::store {
namespace {

// The dispatcher holds this payload outside its budget.
constexpr int kLargestSettledPayload = 1024 * 1024;

std::optional<SentAction> sent_action_from(const Json& sent, const std::string& destination) {
  if (sent.is_null()) return std::nullopt;
  return SentAction{.action = {.key = sent["key"].string(),
                               .id = sent["id"].string(),
                               .destination = destination,
                               .payload = sent["payload"],
                               .addresses = sent["addresses"]},
                    .reference = sent["reference"].text()};
}

}  // namespace

std::optional<SentAction> latest_sent(Connection& connection, const std::string& destination) {
  return sent_action_from(connection.json("SELECT outbox_private.latest_sent($1)", {destination}),
                          destination);
}

std::optional<SentAction> latest_settled(Connection& connection, const Destination& destination,
                                         const ExpectedClock& clock) {
  if (!destination.lookup) return std::nullopt;
  const Json sent = call_on_time(
      connection, clock, "outbox_private.latest_sent($1, $2, $3, $4, $5)",
      {destination.name, destination.lookup->receiver.hash(),
       std::to_string(settling_time(destination).count()), std::to_string(destination.lookup->settle.count()),
       std::to_string(kLargestSettledPayload)});
  return sent_action_from(sent, destination.name);
}

std::string lookup_wrong(Connection& connection, const std::string& destination) {
  return connection.text("SELECT outbox_private.lookup_wrong($1)", {destination});
}

void distrust_lookup(Connection& connection, const std::string& destination, const Denial& denial) {
  connection.query("SELECT outbox_private.distrust_lookup($1, $2, $3)",
                   {destination, denial.settings_hash, denial.key});
}

void trust_lookups(Connection& connection, std::int64_t epoch, const Json& unchanged) {
  connection.query("SELECT outbox_private.trust_lookups($1, $2)", {std::to_string(epoch), unchanged.dump()});
}

}  // namespace outbox::store
