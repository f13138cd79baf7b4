#include "store/chain_verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "store/chain.h"

namespace outbox::store {
namespace {

constexpr std::size_t kMostProblemsNamed = 20;
constexpr int kLinksPerFetch = 100;
constexpr int kEventsPerFetch = 5000;
constexpr std::size_t kBlankedPerQuery = 1000;

// The owner can set a database's defaults, and add policies that hide rows.
constexpr const char* kVerifySettings = R"(
  SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
  SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL row_security = off; SET LOCAL timezone = 'UTC';
  SET LOCAL statement_timeout = 0; SET LOCAL jit = off)";

// Whether to read the tables, and whether they are tables. The owner can't opt out by revoking a privilege.
constexpr const char* kTableAccess = R"(
  SELECT pg_has_role(n.nspowner, 'USAGE')
         OR has_schema_privilege(n.oid, 'USAGE') AND count(*) FILTER (WHERE has_table_privilege(c.oid, 'SELECT')) = 3,
         count(*) FILTER (WHERE c.relkind = 'r') = 3
  FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relname IN ('event', 'chain_link', 'lost_head')
  WHERE n.nspname = 'outbox_private' GROUP BY n.oid, n.nspowner)";

constexpr const char* kSecondsInUtc = R"('YYYY-MM-DD"T"HH24:MI:SS"Z"')";

// The rows of a query, a few at a time.
class RowCursor {
 public:
  RowCursor(Connection& connection, const std::string& name, const std::string& query, int rows_per_fetch)
      : connection_(connection), fetch_(fmt::format("FETCH {} FROM {}", rows_per_fetch, name)) {
    connection.script(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", name, query));
  }

  // Null at the end. The row stays until pop().
  Values* peek() {
    if (next_ == rows_.size() && !ended_) {
      rows_ = connection_.query(fetch_);
      next_ = 0;
      ended_ = rows_.empty();
    }
    return ended_ ? nullptr : &rows_[next_];
  }
  void pop() { ++next_; }

 private:
  Connection& connection_;
  std::string fetch_;
  std::vector<Values> rows_;
  std::size_t next_ = 0;
  bool ended_ = false;
};

bool reads_tables(Connection& connection) {
  const auto rows = connection.query(kTableAccess);
  if (!rows.empty() && rows[0][1] == "t") return rows[0][0] == "t";
  throw Failed(
      "the log does not verify: one of the tables event, chain_link and lost_head in outbox_private is gone "
      "or replaced");
}

class ChainVerifier {
 public:
  ChainVerifier(Connection& connection, const std::set<chain::Head>& heads) : connection_(connection) {
    report_.missing_heads = heads;
    report_.read_tables = reads_tables(connection);
    events_ = report_.read_tables ? "outbox_private.event" : "outbox.chain_events";
    links_ = report_.read_tables ? "outbox_private.chain_link" : "outbox.chain_links";
    const char* lost = report_.read_tables ? "outbox_private.lost_head" : "outbox.lost_heads";
    for (const Values& row : connection.query(fmt::format("SELECT head FROM {} LIMIT 1000", lost))) {
      if (const auto head = chain::Head::parse(row[0].value_or(""))) report_.missing_heads.insert(*head);
    }
  }

  ChainReport run() {
    count_unchained();
    check_ids();
    RowCursor links(connection_, "links",
                    fmt::format("SELECT {} FROM {} l ORDER BY l.number", kChainLinkColumns, links_),
                    kLinksPerFetch);
    RowCursor events(connection_, "events",
                     fmt::format("SELECT {}, l.number FROM {} l, {} ORDER BY l.number, e.id",
                                 kChainEventColumns, links_, events_among("l.ids")),
                     kEventsPerFetch);
    for (; Values* row = links.peek(); links.pop()) {
      const chain::Link link = chain_link_from(std::move(*row));
      check_link(link);
      check_events(link, events);
    }
    check_blanked();
    if (!report_.missing_heads.empty()) find_restore();
    return std::move(report_);
  }

 private:
  struct Blanked {
    std::int64_t link;
    chain::Event event;
  };

  // FROM items that give the events `e` with these ids. Each OFFSET 0 keeps a step apart, so that a range is
  // one scan of the index: a view with a security barrier lets only plain comparisons through to it.
  std::string events_among(std::string_view ids) const {
    return fmt::format(R"(
      LATERAL (SELECT coalesce(lower(r), '-9223372036854775808') AS low,
                      coalesce(upper(r) - 1, 9223372036854775807) AS high FROM unnest({}) r OFFSET 0) span,
      LATERAL (SELECT * FROM {} x WHERE x.id BETWEEN span.low AND span.high OFFSET 0) e)",
                       ids, events_);
  }

  // In two steps, since range_agg holds all of its input.
  void count_unchained() {
    unchained_ids_ = connection_.text(fmt::format(R"(
      SELECT '{{[-9223372036854775808,)}}'::int8multirange - coalesce(range_agg(ids), '{{}}')
      FROM (SELECT range_agg(ids) AS ids FROM {} GROUP BY number / 10000) parts)",
                                                  links_));
    const Values row = connection_
                           .query(fmt::format("SELECT count(*), to_char(min(e.at), {}) FROM {}",
                                              kSecondsInUtc, events_among("$1::int8multirange")),
                                  {unchained_ids_})
                           .at(0);
    report_.unchained = std::stoll(row[0].value_or("0"));
    report_.unchained_since = row[1];
  }

  // The owner can alter the column, and then add an event that is in no range of ids.
  void check_ids() {
    const std::string count = connection_.text(fmt::format(
        "SELECT count(*) FROM {} WHERE id IS NULL OR pg_typeof(id) <> 'bigint'::regtype", events_));
    if (count != "0")
      add({"inserted", 0, {}, fmt::format("{} event(s) lack an id of the type bigint.", count)});
  }

  void check_link(const chain::Link& link) {
    const std::int64_t number = link.head.number;
    if (const std::int64_t expected = report_.head.number + 1; number > expected) {
      add({"link_removed",
           expected,
           {},
           fmt::format("The chain lacks its links from {} to {}.", expected, number - 1)});
    } else if (link.head != chain::head_after(report_.head, link.ids, link.entries)) {
      add({"link_changed",
           number,
           {},
           fmt::format("Link {} of the chain was changed, or the one before it. It has the ids {:.100}.",
                       number, link.ids)});
    }
    report_.head = link.head;
    report_.missing_heads.erase(link.head);
  }

  // Both the entries and the events come by id.
  void check_events(const chain::Link& link, RowCursor& events) {
    const std::int64_t number = link.head.number;
    const auto parsed = chain::parse_entries(link.entries);
    if (!parsed) add({"link_changed", number, {}, fmt::format("Link {} of the chain is malformed.", number)});
    const std::vector<chain::Entry> none;
    const std::vector<chain::Entry>& entries = parsed ? *parsed : none;
    report_.chained += std::ssize(entries);
    auto entry = entries.begin();
    const auto miss_entry = [&] {
      add({"removed", number, entry->id, fmt::format("Event {} was removed.", entry->id)});
      ++entry;
    };
    const std::string own_number = std::to_string(number);
    for (Values* row = events.peek(); row != nullptr && row->back() == own_number;
         events.pop(), row = events.peek()) {
      chain::Event event = chain_event_from(std::move(*row));
      while (entry != entries.end() && entry->id < event.id) miss_entry();
      if (entry != entries.end() && entry->id == event.id) {
        compare(number, *entry++, std::move(event));
      } else {
        add_about("inserted", number, event, "was inserted later");
      }
    }
    while (entry != entries.end()) miss_entry();
  }

  void compare(std::int64_t link, const chain::Entry& chained, chain::Event event) {
    const chain::Entry now = chain::entry_of(event);
    if (now == chained) return;
    if (now.hash != chained.hash || !now.erasable_hash.empty())
      return add_about("changed", link, event, "was changed");
    blanked_.push_back({link, std::move(event)});
    if (blanked_.size() == kBlankedPerQuery) check_blanked();
  }

  // Each blanked event needs a later `erased` of its action. If a link has that one's id, it is verified with
  // that link.
  void check_blanked() {
    Json asked = Json::array();
    for (const Blanked& one : blanked_) asked.push_back(Json::array({one.event.id, one.event.action_id}));
    const auto answers = connection_.query(fmt::format(R"(
      SELECT (SELECT bool_and(e.id <@ $2::int8multirange) FROM {} e
              WHERE e.action_id = b.action_id AND e.id > b.id AND e.type = 'erased')
      FROM (SELECT (pair ->> 0)::bigint AS id, (pair ->> 1)::bigint AS action_id, place
            FROM jsonb_array_elements($1) WITH ORDINALITY x (pair, place) OFFSET 0) b ORDER BY place)",
                                                       events_),
                                           {asked.dump(), unchained_ids_});
    for (std::size_t n = 0; n < blanked_.size(); ++n) {
      if (const auto& only_unchained = answers.at(n).at(0)) {
        ++(*only_unchained == "t" ? report_.blanked_unchained : report_.blanked);
      } else {
        add_about("blanked", blanked_[n].link, blanked_[n].event,
                  "lost its note or flags, though no erasure followed");
      }
    }
    blanked_.clear();
  }

  // The pause of notice_restore, in dispatch/restore.sql.
  void find_restore() {
    report_.restore = connection_.json(fmt::format(R"(
      SELECT json_build_object('event', id, 'at', to_char(at, {})) FROM {}
      WHERE type = 'paused' AND detail ->> 'reason' LIKE 'The database may have gone back in time%'
      ORDER BY id DESC LIMIT 1)",
                                                   kSecondsInUtc, events_));
  }

  void add_about(const char* kind, std::int64_t link, const chain::Event& event, std::string_view what) {
    add({kind, link, event.id,
         fmt::format("Event {} {}. It now reads: {:.40} {:.200} by {:.100}.", event.id, what,
                     event.type.value_or("-"), event.key.value_or("-"), event.actor.value_or("-"))});
  }

  void add(ChainProblem problem) {
    const auto order = [](const ChainProblem& one) { return std::tuple(!one.event, one.event, one.link); };
    ++report_.problem_count;
    std::vector<ChainProblem>& named = report_.problems;
    const auto place = std::ranges::upper_bound(named, order(problem), {}, order);
    named.insert(place, std::move(problem));
    if (named.size() > kMostProblemsNamed) named.pop_back();
  }

  Connection& connection_;
  std::string events_;  // the relations to read
  std::string links_;
  std::string unchained_ids_;
  std::vector<Blanked> blanked_;
  ChainReport report_;
};

}  // namespace

ChainReport verify_chain(Connection& connection, const std::set<chain::Head>& heads) {
  ChainReport report;
  connection.transaction([&] {
    connection.script(kVerifySettings);
    report = ChainVerifier(connection, heads).run();
  });
  return report;
}

}  // namespace outbox::store
