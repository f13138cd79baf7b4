#include "store/events.h"

#include <fmt/core.h>

#include "core/timestamp.h"

namespace outbox::store {
namespace {

constexpr std::size_t kEventsPerPage = 5000;

constexpr std::string_view kMatchingEvents = R"(
  SELECT id, at, key, type, actor, run, detail FROM outbox.events
  WHERE ($1::text IS NULL OR key = normalize(btrim($1))) AND ($2::text IS NULL OR actor = $2)
    AND ($3::text IS NULL OR run = $3) AND ($4::timestamptz IS NULL OR at >= $4)
    AND ($5::bigint IS NULL OR at >= now() - $5 * interval '1 millisecond')
    AND ($6::jsonb = '[]' OR $6 ? type))";

}  // namespace

EventReader::EventReader(const EventFilter& filter)
    : filter_{filter.key,
              filter.actor,
              filter.run,
              filter.since ? OptionalText(checked_timestamp("since", *filter.since)) : std::nullopt,
              filter.within ? OptionalText(std::to_string(filter.within->count())) : std::nullopt,
              Json(Json::Array(filter.types.begin(), filter.types.end())).dump()} {}

Json EventReader::read_latest(Connection& database, int limit) {
  // One statement, so that the snapshot is the one that the events were read in.
  const Json answer = database.json(fmt::format(R"(
    SELECT json_build_object('snapshot', pg_current_snapshot()::text,
                             'last_foreign_id', (SELECT coalesce(max(id + 0), 0) FROM outbox.events
                                                 WHERE xid >= (SELECT pg_snapshot_xmax(pg_current_snapshot()))),
                             'events', coalesce(json_agg(e ORDER BY id), '[]'))
    FROM ({} ORDER BY id DESC LIMIT {}) e)",
                                                kMatchingEvents, limit),
                                    filter_);
  seen_ = answer["snapshot"].string();
  last_foreign_id_ = answer["last_foreign_id"].text();
  return answer["events"];
}

bool EventReader::read_new(Connection& database, const std::function<void(const Json&)>& take) {
  if (reading_.empty()) {
    reading_ = database.text(
        "SELECT s FROM pg_current_snapshot() s WHERE pg_snapshot_xmax(s) >= pg_snapshot_xmax($1)", {seen_});
    if (reading_.empty()) {
      read_latest(database, 0);
      return false;
    }
    last_id_ = last_foreign_id_;
  }
  // "id + 0" keeps the planner from walking the whole log in the order of its primary key.
  const std::string sql = fmt::format(R"(
    SELECT json_agg(e ORDER BY id) FROM ({}
      AND (xid >= pg_snapshot_xmax($7::pg_snapshot) OR xid = ANY (ARRAY(SELECT pg_snapshot_xip($7))))
      AND xid < pg_snapshot_xmax($8::pg_snapshot) AND pg_visible_in_snapshot(xid, $8) AND id + 0 > $9::bigint
    ORDER BY id + 0 LIMIT {}) e)",
                                      kMatchingEvents, kEventsPerPage);
  while (reading_ != seen_) {
    Values values = filter_;
    values.insert(values.end(), {seen_, reading_, last_id_});
    const Json page = database.json(sql, values);
    for (const Json& event : page.items()) {
      take(event);
      last_id_ = event["id"].text();
    }
    if (page.items().size() < kEventsPerPage) seen_ = reading_;
  }
  reading_.clear();
  return true;
}

}  // namespace outbox::store
