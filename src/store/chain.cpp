#include "store/chain.h"

#include <fmt/core.h>

namespace outbox::store {
namespace {

std::string heads_as_json(const std::set<chain::Head>& heads) {
  Json list = Json::array();
  for (const chain::Head& head : heads) list.push_back(head.text());
  return list.dump();
}

}  // namespace

chain::Event chain_event_from(Values&& row) {
  return {.id = std::stoll(row.at(0).value_or("0")),
          .at = std::move(row.at(1)),
          .action_id = std::move(row.at(2)),
          .key = std::move(row.at(3)),
          .type = std::move(row.at(4)),
          .actor = std::move(row.at(5)),
          .run = std::move(row.at(6)),
          .detail = std::move(row.at(7)).value_or(""),
          .salt = std::move(row.at(8))};
}

chain::Link chain_link_from(Values&& row) {
  return {.head = chain::Head{std::stoll(row.at(0).value_or("0")), std::move(row.at(1)).value_or("")},
          .ids = std::move(row.at(2)).value_or(""),
          .entries = std::move(row.at(3)).value_or("")};
}

std::optional<ChainState> read_chain_state(Connection& connection, std::int64_t epoch) {
  const auto rows =
      connection.query("SELECT outbox_id::uuid, latest, next_ids, more FROM outbox_private.chain_state($1)",
                       {std::to_string(epoch)});
  if (rows.empty()) return std::nullopt;
  const Values& row = rows.front();
  const auto latest = row[1] ? chain::Head::parse(*row[1]) : chain::Head{};
  if (!latest) throw Failed("the chain's latest link has a malformed number or hash");
  return ChainState{row[0].value_or(""), *latest, row[2], row[3] == "t"};
}

std::string hash_events(Connection& connection, const std::string& ids) {
  std::string entries;
  for (Values& row : connection.query(
           fmt::format("SELECT {} FROM outbox_private.events_to_chain($1) e", kChainEventColumns), {ids})) {
    chain::append_entry(entries, chain::entry_of(chain_event_from(std::move(row))));
  }
  return entries;
}

std::vector<chain::Link> read_links_after(Connection& connection, std::int64_t number) {
  std::vector<chain::Link> links;
  for (Values& row :
       connection.query(fmt::format("SELECT {} FROM outbox_private.links_after($1) l", kChainLinkColumns),
                        {std::to_string(number)})) {
    links.push_back(chain_link_from(std::move(row)));
  }
  return links;
}

bool append_link(Connection& connection, std::int64_t epoch, const chain::Link& link) {
  const std::string appended = connection.text(
      "SELECT outbox_private.append_link($1, $2, decode($3, 'hex'), $4, decode($5, 'hex'))",
      {std::to_string(epoch), std::to_string(link.head.number), link.head.hash, link.ids, link.entries});
  return appended == "t";
}

void note_adopted_head(Connection& connection, std::int64_t epoch, const chain::Head& head) {
  connection.query("SELECT outbox_private.note_adopted_head($1, $2)", {std::to_string(epoch), head.text()});
}

void note_lost_heads(Connection& connection, std::int64_t epoch, const std::set<chain::Head>& lost,
                     const std::set<chain::Head>& accepted) {
  connection.query("SELECT outbox_private.note_lost_heads($1, $2, $3)",
                   {std::to_string(epoch), heads_as_json(lost), heads_as_json(accepted)});
}

}  // namespace outbox::store
