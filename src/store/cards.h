// The calls of src/sql/chat, which says what each answers. All throw SqlError unless the chat is published.
#pragma once

#include <optional>
#include <string>

#include "store/actions.h"

namespace outbox::store {

struct Chat {
  std::string name;
  std::string channel;
};

// Whether `holder` now has the chat for 30 seconds.
bool lease_chat(Connection& database, const Chat& chat, const std::string& holder,
                const OptionalText& account, const OptionalText& problem);
void release_chat(Connection& database, const Chat& chat, const std::string& holder);

Json due_cards(Connection& database, const Chat& chat, int most);
void record_card(Connection& database, const Chat& chat, const std::string& message, const Json& notices,
                 const OptionalText& shown);
Json stale_cards(Connection& database, const Chat& chat, int most);
void record_card_edit(Connection& database, const Chat& chat, const std::string& message,
                      const OptionalText& shown);

struct Tap {
  std::string id;  // the same if the chat delivers it again
  std::string user;
  std::string message;  // the card
  std::string etag;
};

// Call it in a transaction, which then acts for the user's reviewer.
Json begin_tap(Connection& database, const Chat& chat, const Tap& tap);
void record_prompt(Connection& database, const Chat& chat, const std::string& tap, const std::string& prompt);
Json find_prompt(Connection& database, const Chat& chat, const std::string& prompt, const std::string& user);

// Those of the array `names` that hold no reviewer's token. Null if this login may not ask.
Json names_without_token(Connection& database, const Json& names);

}  // namespace outbox::store
