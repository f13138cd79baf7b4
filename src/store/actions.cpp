#include "store/actions.h"

#include "core/timestamp.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

OptionalText revision_text(std::optional<int> revision) {
  return revision ? OptionalText(std::to_string(*revision)) : std::nullopt;
}

}  // namespace

Json receipt(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.receipt($1)", {key});
}

Json cancel(Connection& database, const std::string& key, const OptionalText& note,
            std::optional<int> revision) {
  return database.json("SELECT outbox.cancel($1, $2, $3::integer)", {key, note, revision_text(revision)});
}

Json edit(Connection& database, const std::string& key, const Json& payload, std::optional<int> revision) {
  return database.json("SELECT outbox.edit($1, $2::jsonb, $3::integer)",
                       {key, jsonb_argument("payload", payload), revision_text(revision)});
}

Json approve(Connection& database, const std::string& key, std::optional<int> revision) {
  return database.json("SELECT outbox.approve($1, $2::integer)", {key, revision_text(revision)});
}

Json hold(Connection& database, const std::string& key, const OptionalText& until,
          std::optional<int> revision) {
  return database.json("SELECT outbox.hold($1, $2::timestamptz, $3::integer)",
                       {key, until ? OptionalText(checked_timestamp("until", *until)) : std::nullopt,
                        revision_text(revision)});
}

Json hold_for(Connection& database, const std::string& key, Duration from_now, std::optional<int> revision) {
  return database.json(
      "SELECT outbox.hold($1, clock_timestamp() + $2::bigint * interval '1 millisecond', $3::integer)",
      {key, std::to_string(from_now.count()), revision_text(revision)});
}

void hold_if_near(Connection& database, const std::string& key, Duration margin, Duration from_now) {
  database.query(R"(
    SELECT outbox.hold(key, clock_timestamp() + $3::bigint * interval '1 millisecond') FROM outbox.actions
    WHERE key = $1 AND state IN ('held', 'retrying')
      AND release_at < clock_timestamp() + $2::bigint * interval '1 millisecond')",
                 {key, std::to_string(margin.count()), std::to_string(from_now.count())});
}

Json requeue(Connection& database, const std::string& key, std::optional<int> revision) {
  return database.json("SELECT outbox.requeue($1, $2::integer)", {key, revision_text(revision)});
}

Json uncancel(Connection& database, const std::string& key, std::optional<int> revision) {
  return database.json("SELECT outbox.uncancel($1, $2::integer)", {key, revision_text(revision)});
}

Json resolve(Connection& database, const std::string& key, const std::string& verdict,
             const OptionalText& note, std::optional<int> revision) {
  return database.json("SELECT outbox.resolve($1, $2, $3, $4::integer)",
                       {key, verdict, note, revision_text(revision)});
}

Json erase(Connection& database, const std::string& key, std::optional<int> revision) {
  return database.json("SELECT outbox.erase($1, $2::integer)", {key, revision_text(revision)});
}

Json pause(Connection& database, const OptionalText& destination, const OptionalText& agent,
           const OptionalText& reason) {
  return database.json("SELECT outbox.pause($1, $2, $3)", {destination, agent, reason});
}

Json resume(Connection& database, const OptionalText& destination, const OptionalText& agent) {
  return database.json("SELECT outbox.resume($1, $2)", {destination, agent});
}

}  // namespace outbox::store
