// Posts the cards that a chat lacks, and edits those that have fallen behind. The database says which those
// are. This decides only how they are grouped and paced, so a restart loses nothing.
//
// An action counts as told only once the chat has confirmed its card. After a call that may or may not have
// arrived the card is posted again: a card twice is better than none. For one thread.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "chat/provider.h"
#include "os/clock.h"
#include "store/cards.h"

namespace outbox::chat {

class Poster {
 public:
  // `may_call` is asked before each call of the provider.
  Poster(store::Chat chat, std::string page_url, Provider& provider, web::WorkerConnection& database,
         std::function<bool()> may_call);

  // The two halves of a round. Each throws Error, and may then be called again.
  void post_new_cards();
  void edit_stale_cards();
  // Returns how long to wait before the next round.
  Duration end_round();

 private:
  struct Posted {
    std::string message;
    Json notices;
    store::OptionalText shown;
  };

  Json search(const web::WorkerConnection::Work& work);
  bool has_settled(std::size_t due);
  void post_due(const Json::Array& due);
  void post(const Card& card, const Json::Array& due, store::OptionalText shown);
  void record_posted();
  void edit(const Json& stale);

  const store::Chat chat_;
  const std::string page_url_;
  Provider& provider_;
  web::WorkerConnection& database_;
  const std::function<bool()> may_call_;

  os::BootClock::duration search_time_{};  // in this round
  std::size_t last_due_ = 0;
  os::Instant first_due_at_;
  os::Instant last_growth_at_;
  std::deque<os::Instant> recent_cards_;  // those of the last minute that show one action
  os::Instant next_count_at_;
  std::optional<Posted> unrecorded_;  // kept through an outage of the database
};

}  // namespace outbox::chat
