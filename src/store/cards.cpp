#include "store/cards.h"

#include "core/text.h"

namespace outbox::store {
namespace {

// Calls outbox.FUNCTION(chat, channel, ...). The chat wrote some of the values.
Json call_for_chat(Connection& database, std::string_view function, const Chat& chat, const Values& more) {
  Values values{chat.name, chat.channel};
  std::string places = "$1, $2";
  for (const OptionalText& value : more) {
    values.push_back(value ? OptionalText(storable(*value)) : std::nullopt);
    places += fmt::format(", ${}", values.size());
  }
  return database.json(fmt::format("SELECT to_jsonb(outbox.{}({}))", function, places), values);
}

}  // namespace

bool lease_chat(Connection& database, const Chat& chat, const std::string& holder,
                const OptionalText& account, const OptionalText& problem) {
  return call_for_chat(database, "lease_chat", chat, {holder, account, problem}).boolean();
}

void release_chat(Connection& database, const Chat& chat, const std::string& holder) {
  call_for_chat(database, "release_chat", chat, {holder});
}

Json due_cards(Connection& database, const Chat& chat, int most) {
  return call_for_chat(database, "due_cards", chat, {std::to_string(most)});
}

void record_card(Connection& database, const Chat& chat, const std::string& message, const Json& notices,
                 const OptionalText& shown) {
  call_for_chat(database, "record_card", chat, {message, notices.dump(), shown});
}

Json stale_cards(Connection& database, const Chat& chat, int most) {
  return call_for_chat(database, "stale_cards", chat, {std::to_string(most)});
}

void record_card_edit(Connection& database, const Chat& chat, const std::string& message,
                      const OptionalText& shown) {
  call_for_chat(database, "record_card_edit", chat, {message, shown});
}

Json begin_tap(Connection& database, const Chat& chat, const Tap& tap) {
  return call_for_chat(database, "begin_tap", chat, {tap.id, tap.user, tap.message, tap.etag});
}

void record_prompt(Connection& database, const Chat& chat, const std::string& tap,
                   const std::string& prompt) {
  call_for_chat(database, "record_prompt", chat, {tap, prompt});
}

Json find_prompt(Connection& database, const Chat& chat, const std::string& prompt, const std::string& user) {
  return call_for_chat(database, "find_prompt", chat, {prompt, user});
}

Json names_without_token(Connection& database, const Json& names) {
  if (database.text("SELECT has_schema_privilege('outbox_private', 'USAGE')") != "t") return {};
  return database.json("SELECT outbox_private.names_without_token($1)", {names.dump()});
}

}  // namespace outbox::store
