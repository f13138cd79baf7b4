#include "engine/chainer.h"

#include <algorithm>

#include "os/log.h"

namespace outbox::engine {
namespace {

constexpr Duration kHeadLogGap = 10min;

}  // namespace

bool Chainer::advance() {
  const auto state = store::read_chain_state(connection_, epoch_);
  if (!state) return false;
  if (!outbox_id_) start(*state);
  bool more = true;
  if (head_ != state->latest) {
    follow(state->latest);
  } else {
    more = state->next_ids && append(*state->next_ids) && state->more;
  }
  // After the loss of the whole chain, the lost head stays in this file too until there is a new link.
  if (head_ != saved_ && head_.number > 0) {
    folder_.write_latest(*outbox_id_, head_);
    saved_ = head_;
  }
  if (os::BootClock::now() >= next_log_) {
    log_head();
    next_log_ = os::BootClock::now() + kHeadLogGap;
  }
  publish_lost_heads();
  return more;
}

void Chainer::start(const store::ChainState& state) {
  const ChainFolder::Content content = folder_.read();
  if (const auto own = content.latest.find(state.outbox_id); own != content.latest.end()) {
    head_ = saved_ = own->second;
  } else if (state.latest.number > 0) {
    log::warning("{} has no head of this log's chain, so the database's is taken on trust: {}",
                 folder_.path(), state.latest.text());
    store::note_adopted_head(connection_, epoch_, state.latest);
    head_ = state.latest;
  }
  outbox_id_ = state.outbox_id;
}

// Goes through links that another dispatcher made, or this one just before a crash.
void Chainer::follow(const chain::Head& latest) {
  const std::vector<chain::Link> links = store::read_links_after(connection_, head_.number);
  const bool follows = !links.empty() && std::ranges::all_of(links, [&](const chain::Link& link) {
    if (link.head != chain::head_after(head_, link.ids, link.entries)) return false;
    head_ = link.head;
    return true;
  });
  if (follows) return;
  if (head_.number > 0) folder_.add_lost(head_);
  log::error(
      "the log's chain doesn't follow from this dispatcher's head {}: the database was restored, or its log "
      "rewritten. Chaining goes on from the database's head {}. Run `outbox log --verify`",
      head_.text(), latest.text());
  head_ = latest;
}

bool Chainer::append(const std::string& ids) {
  // Not among the initializers: if one throws, GCC 12 destroys an earlier member that is an aggregate twice.
  const std::string entries = store::hash_events(connection_, ids);
  const chain::Link link{chain::head_after(head_, ids, entries), ids, entries};
  if (!store::append_link(connection_, epoch_, link)) return false;
  head_ = link.head;
  return true;
}

// A lost head is published again and again, since the owner can remove it from the database.
void Chainer::publish_lost_heads() {
  ChainFolder::Content content = folder_.read();
  std::erase_if(content.lost, [&](const chain::Head& head) { return content.accepted.contains(head); });
  if (content.lost.empty() && content.accepted == published_accepted_) return;
  store::note_lost_heads(connection_, epoch_, content.lost, content.accepted);
  published_accepted_ = std::move(content.accepted);
}

void Chainer::log_head() {
  if (head_ == logged_ || head_.number == 0) return;
  log::info("the head of the log's chain is {}", head_.text());
  logged_ = head_;
}

}  // namespace outbox::engine
