#include "verdict.h"

#include <fmt/core.h>

#include "rules.h"

namespace outbox::faults {
namespace {

std::vector<Record> read_records(const Plan& plan, Session& admin) {
  std::vector<Record> records(plan.all_actions());
  const auto record_of = [&](const store::Values& row) -> Record& {
    return records.at(action_of(row[0].value_or("")));
  };
  for (const auto& row : admin.query("SELECT key, state FROM outbox.actions"))
    record_of(row).state = row[1].value_or("");
  // A frozen dispatcher may record its 2xx only after its successor has repeated the call under the same key.
  for (const auto& row : admin.query(R"(
         SELECT key FROM outbox.attempts answered JOIN outbox.attempts later USING (key)
         WHERE answered.result ->> 'status' LIKE '2__' AND later.number > answered.number
           AND later.passed_at >= answered.finished_at)")) {
    record_of(row).repeated_after_2xx = true;
  }
  // By the order of the log, which a step of the clock doesn't upset.
  for (const auto& row : admin.query(R"(
         SELECT e.key FROM outbox.events e JOIN outbox.actions a USING (key)
         JOIN outbox.events proof ON proof.type = 'lookup_wrong' AND proof.detail ->> 'destination' = a.destination
         WHERE e.type = 'retrying' AND e.detail = '{"doubt": false}' AND e.id > proof.id)")) {
    record_of(row).repeated_after_proof = true;
  }
  return records;
}

std::string story_of(const std::string& key, Session& admin) {
  return admin.text(R"(
    SELECT string_agg(left(line, 600), E'\n' ORDER BY at) FROM (
      SELECT at, concat_ws(' ', ' ', at, type, actor, detail) AS line FROM outbox.events WHERE key = $1
      UNION ALL SELECT coalesce(passed_at, finished_at), '  ' || to_jsonb(t)::text FROM outbox.attempts t WHERE key = $1
      LIMIT 30) lines)",
                    {key});
}

}  // namespace

Verdict judge(const Plan& plan, const Ledger& ledger, Session& admin) {
  const std::vector<Record> records = read_records(plan, admin);
  Verdict verdict;
  for (int action = 0; action < plan.all_actions(); ++action) {
    verdict.tallies[plan.route_of(action)].count_in(ledger.read(action), is_hidden(plan, action));
    for (const std::string& rule : rules_broken(plan, ledger, records, action)) {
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
      SELECT count(*) AS calls FROM outbox_private.attempt t JOIN outbox_private.full_action a ON a.id = t.action_id
      WHERE t.presumed AND t.outcome = 'unknown' AND t.call_hash IS NOT NULL GROUP BY t.epoch, a.destination) ends)"));
  return verdict;
}

}  // namespace outbox::faults
