// What a card says, in a form that every chat can show. It does no I/O.
//
// Whatever an agent, a receiver or a reviewer's note may have written is in a quote, which a chat shows as
// preformatted text and reads nothing into. The other parts are Outbox's own words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"

namespace outbox::chat {

struct Part {
  std::string text;  // never empty
  bool is_quote = false;
};

struct Button {
  std::string label;
  std::string data;  // "VERB:ETAG", which fits Telegram's 64 bytes
};

// All of it fits Telegram's 4,096 units, and each part fits Slack's 3,000.
struct Card {
  std::string title;
  std::vector<Part> parts;
  std::string link;
  std::vector<Button> buttons;

  bool offers(std::string_view verb) const;
};

// `content` is from due_cards(), stale_cards() or begin_tap() of store/cards.h.
Card action_card(const Json& content, const std::string& page_url);
// Takes the place of a card whose new text the chat refuses.
Card refused_card(const std::string& page_url);
// Only how many there are. `due` has items of due_cards().
Card count_card(const Json::Array& due, const std::string& page_url);

}  // namespace outbox::chat
