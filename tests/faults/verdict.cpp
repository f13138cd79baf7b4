#include "verdict.h"

#include <fmt/core.h>

namespace outbox::faults {
namespace {

// `state` is empty if the action has no row.
std::vector<std::string> rules_broken(Route route, Duration hold, const Entry& entry,
                                      const std::string& state) {
  std::vector<std::string> broken;
  const auto forbid = [&](bool happened, const std::string& rule) {
    if (happened) broken.push_back(rule);
  };
  forbid(entry.effects.size() > 1, kTwice);
  forbid(state == "sent" && entry.effects.empty(), "is sent, but never arrived");
  for (const Effect& effect : entry.effects) {
    const bool approved = entry.approval_asked_at && *entry.approval_asked_at <= effect.at;
    forbid(entry.cancelled, "arrived though it was cancelled");
    forbid(entry.edited && effect.version != 2, "arrived as it was before its edit");
    forbid(route == Route::guarded && !approved, "arrived without approval");
    forbid(!approved && effect.at < entry.enqueued_at.value_or(effect.at) + hold, "left inside its window");
    forbid(state != "sent" && state != "in_doubt" && !entry.struck_off, "arrived, but is " + state);
  }
  forbid(entry.doubted && settles_by_machine(route), "was left for a person despite a key or a lookup");

  const bool at_rest = state == "sent" || state == "in_doubt" ||
                       (state == "cancelled" && (entry.cancelled || entry.struck_off)) ||
                       (state == "needs_approval" && route == Route::guarded && !entry.approved);
  forbid(!at_rest, state.empty() ? "vanished" : "is still " + state);
  return broken;
}

void count_in(Tally& tally, const Entry& entry) {
  ++tally.actions;
  if (!entry.effects.empty()) ++tally.arrived;
  if (entry.effects.size() > 1) ++tally.twice;
  if (entry.reply_spoilt) ++tally.spoilt_replies;
  if (entry.doubted) ++(entry.reply_spoilt ? tally.doubted_by_reply : tally.doubted_by_fault);
  if (entry.missing_when_doubted) ++tally.doubted_and_missing;
}

std::string story_of(const std::string& key, Session& admin) {
  return admin.text(R"(
    SELECT string_agg(line, E'\n' ORDER BY at) FROM (
      SELECT at, concat_ws(' ', ' ', at, type, actor, detail) AS line FROM outbox.events WHERE key = $1
      UNION ALL SELECT coalesce(passed_at, finished_at), '  ' || to_jsonb(t)::text FROM outbox.attempts t WHERE key = $1
      LIMIT 30) lines)",
                    {key});
}

}  // namespace

Verdict judge(const Plan& plan, const Ledger& ledger, Session& admin) {
  std::vector<std::string> states(plan.actions);
  for (const auto& row : admin.query("SELECT key, state FROM outbox.actions")) {
    states.at(action_of(row[0].value_or(""))) = row[1].value_or("");
  }
  Verdict verdict;
  for (int action = 0; action < plan.actions; ++action) {
    const Entry entry = ledger.read(action);
    const Route route = plan.route_of(action);
    count_in(verdict.tallies.at(static_cast<std::size_t>(route)), entry);
    for (const std::string& rule : rules_broken(route, plan.hold, entry, states[action])) {
      verdict.breaches[rule].push_back(key_of(action));
    }
  }
  for (const auto& [rule, keys] : verdict.breaches) {
    verdict.evidence +=
        fmt::format("{} action(s), such as {} to {}: {}\n{}\n", keys.size(), keys[0],
                    name_of(plan.route_of(action_of(keys[0]))), rule, story_of(keys[0], admin));
  }
  // A promotion presumes the worst of all that was unfinished, and writes attempts of its own.
  verdict.most_unknown = std::stoi(admin.text(R"(
    SELECT coalesce(max(calls), 0) FROM (
      SELECT count(*) AS calls FROM outbox_private.attempt t JOIN outbox_private.action a ON a.id = t.action_id
      WHERE t.presumed AND t.outcome = 'unknown' AND t.digest IS NOT NULL GROUP BY t.epoch, a.destination) ends)"));
  return verdict;
}

std::string Verdict::table() const {
  std::string text =
      "| Destination | Actions | Arrived | Twice | Replies lost or late | In doubt from those | "
      "In doubt from other faults | Of which not arrived |\n| --- | --- | --- | --- | --- | --- | --- | --- "
      "|\n";
  for (std::size_t route = 0; route < tallies.size(); ++route) {
    const Tally& tally = tallies.at(route);
    if (tally.actions == 0) continue;
    text += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", kRouteNames.at(route), tally.actions,
                        tally.arrived, tally.twice, tally.spoilt_replies, tally.doubted_by_reply,
                        tally.doubted_by_fault, tally.doubted_and_missing);
  }
  return text;
}

}  // namespace outbox::faults
