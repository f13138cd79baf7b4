#include "chat/poster.h"

#include <algorithm>
#include <utility>

#include "os/log.h"

namespace outbox::chat {
namespace {

// More than this at once is a burst.
constexpr int kMostCardsAtOnce = 5;
// With the counts, this stays under the 20 messages a minute that Telegram allows in a group.
constexpr int kMostCardsAMinute = 15;
constexpr Duration kBetweenCounts = 15s;
// A burst has ended once it has stopped growing for kBurstGap, or else after kLongestBurst.
constexpr Duration kBurstGap = 1s;
constexpr Duration kLongestBurst = 10s;
constexpr int kMostEditsARound = 3;

// A long queue is searched less often, so that searching takes a tenth of the time.
constexpr int kRestPerSearch = 10;
constexpr Duration kShortestRest = 500ms;
constexpr Duration kLongestRest = 10s;

// Nothing for a payload that can't be read, such as a malformed template that an earlier release took.
std::optional<Card> readable_card(const Json& content, const std::string& page_url) {
  try {
    return content.is_null() ? std::nullopt : std::optional(action_card(content, page_url));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Poster::Poster(store::Chat chat, std::string page_url, Provider& provider, web::WorkerConnection& database,
               std::function<bool()> may_call)
    : chat_(std::move(chat)),
      page_url_(std::move(page_url)),
      provider_(provider),
      database_(database),
      may_call_(std::move(may_call)) {}

void Poster::post_new_cards() {
  record_posted();
  while (!recent_cards_.empty() && os::BootClock::now() - recent_cards_.front() > 1min)
    recent_cards_.pop_front();
  const int most = std::min(kMostCardsAtOnce, kMostCardsAMinute - static_cast<int>(recent_cards_.size()));
  const Json due =
      search([&](store::Connection& database) { return store::due_cards(database, chat_, most); });
  if (has_settled(due.items().size())) post_due(due.items());
}

void Poster::edit_stale_cards() {
  const Json stale = search(
      [&](store::Connection& database) { return store::stale_cards(database, chat_, kMostEditsARound); });
  for (const Json& card : stale.items()) {
    if (may_call_()) edit(card);
  }
}

Duration Poster::end_round() {
  const auto spent = std::exchange(search_time_, {});
  return std::clamp(std::chrono::ceil<Duration>(spent * kRestPerSearch), kShortestRest, kLongestRest);
}

Json Poster::search(const web::WorkerConnection::Work& work) {
  const os::Instant start = os::BootClock::now();
  Json found = database_.as_server(work);
  search_time_ += os::BootClock::now() - start;
  return found;
}

bool Poster::has_settled(std::size_t due) {
  const os::Instant now = os::BootClock::now();
  if (last_due_ == 0) first_due_at_ = now;
  if (due > last_due_) last_growth_at_ = now;
  last_due_ = due;
  return due > 0 && (now - last_growth_at_ >= kBurstGap || now - first_due_at_ >= kLongestBurst);
}

// An action whose own card the chat refuses is counted instead, so that it is told and holds up no other.
void Poster::post_due(const Json::Array& due) {
  Json::Array counted;
  for (const Json& item : due) {
    const Json& content = item["content"];
    const std::optional<Card> card = readable_card(content, page_url_);
    if (!card) {
      counted.push_back(item);
      continue;
    }
    if (!may_call_()) return;
    try {
      post(*card, {item}, content["version"].text());
      recent_cards_.push_back(os::BootClock::now());
    } catch (const ChatError& error) {
      if (error.kind() != ChatError::Kind::refused || os::BootClock::now() < next_count_at_) throw;
      counted.push_back(item);
    }
  }
  if (!counted.empty()) {
    if (os::BootClock::now() < next_count_at_ || !may_call_()) return;
    post(count_card(counted, page_url_), counted, std::nullopt);
    next_count_at_ = os::BootClock::now() + kBetweenCounts;
  }
  last_due_ = 0;
}

void Poster::post(const Card& card, const Json::Array& due, store::OptionalText shown) {
  Json notices = Json::array();
  for (const Json& item : due) notices.push_back(item["notice"]);
  unrecorded_ = Posted{provider_.post(card), std::move(notices), std::move(shown)};
  record_posted();
}

void Poster::record_posted() {
  if (!unrecorded_) return;
  database_.as_server([&, &posted = *unrecorded_](store::Connection& database) {
    store::record_card(database, chat_, posted.message, posted.notices, posted.shown);
    return Json();
  });
  unrecorded_.reset();
}

// A card whose new text the chat refuses must not go on showing the old.
void Poster::edit(const Json& stale) {
  const std::string message = stale["message"].text();
  const Json& content = stale["content"];
  store::OptionalText shown = content["version"].text();
  try {
    try {
      provider_.edit(message, readable_card(content, page_url_).value_or(refused_card(page_url_)));
    } catch (const ChatError& error) {
      if (error.kind() != ChatError::Kind::refused || !may_call_()) throw;
      provider_.edit(message, refused_card(page_url_));
      throw ChatError(ChatError::Kind::gone, error.what());
    }
  } catch (const ChatError& error) {
    if (error.kind() != ChatError::Kind::gone) throw;
    log::warning("{}: the card {} is no longer kept up to date: {}", chat_.name, message, error.what());
    shown.reset();
  }
  database_.as_server([&](store::Connection& database) {
    store::record_card_edit(database, chat_, message, shown);
    return Json();
  });
}

}  // namespace outbox::chat
