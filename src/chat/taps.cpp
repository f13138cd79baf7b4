#include "chat/taps.h"

#include "chat/card.h"
#include "core/text.h"
#include "store/verbs.h"

namespace outbox::chat {
namespace {

// The window must not run out while the note is being written.
constexpr const char* kTimeForNote = "5m";

Verdict refusal(std::string_view why) {
  return {Verdict::Kind::refused, "Nothing was changed: " + printable(why)};
}

// A client can send any data for any card, so this asks again what the card offers. SQL checks the etag.
void require_offer(const Json& content, const std::string& verb, const std::string& etag) {
  const Card card = action_card(content, "");
  if (card.offers(verb)) return;
  if (!content["blank"].is_null()) throw TooLate("this card is out of date.");
  if (verb == "approve" && content["etag"] == etag && !card.buttons.empty()) {
    throw TooLate("this card can't show all of the action, so approve it on the review page.");
  }
  throw TooLate("the action has changed, and now {}.", content["standing"].text());
}

// The receipt's own message is written for the agent.
std::string outcome_of(const std::string& verb, const Json& receipt) {
  if (verb == "cancel") return "Cancelled. It will not be sent.";
  if (verb == "hold") return "Held until a person approves it.";
  if (verb == "send_back") return "Sent back to its agent, with your note.";
  const Json& approvals = receipt["approvals"];
  if (approvals["by"].items().empty()) return "Approved.";
  return fmt::format("Your approval is noted: {} of {} so far.", approvals["by"].items().size(),
                     approvals["needed"].text());
}

Verdict apply_tap(store::Connection& database, const store::Chat& chat, const Decision& decision) {
  const std::string verb = decision.data.substr(0, decision.data.find(':'));
  const std::string etag = decision.data.substr(std::min(verb.size() + 1, decision.data.size()));
  const Json content =
      store::begin_tap(database, chat, {decision.tap_id, decision.user, decision.message, etag});
  if (content.is_null()) return {Verdict::Kind::repeated, "That has been done already."};
  require_offer(content, verb, etag);

  const std::string key = content["key"].text();
  const store::Seen seen{.etag = etag};
  if (verb == "send_back" && !decision.note) {
    if (action_card(content, "").offers("hold")) {
      store::apply_verb(database, "hold", key, Json::object({{"editing", true}, {"for", kTimeForNote}}),
                        seen);
    }
    return {Verdict::Kind::needs_note, "Now write a note for the agent."};
  }
  const Json receipt = store::apply_verb(database, verb, key, Json::object({{"note", decision.note}}), seen);
  return {Verdict::Kind::done, outcome_of(verb, receipt)};
}

}  // namespace

Verdict decide(web::WorkerConnection& database, const store::Chat& chat, const Decision& decision) {
  Verdict verdict;
  database.as_server([&](store::Connection& connection) {
    try {
      connection.transaction([&] { verdict = apply_tap(connection, chat, decision); });
    } catch (const store::ConnectionError&) {
      throw;
    } catch (const Error& error) {
      verdict = refusal(error.what());
    }
    return Json();
  });
  return verdict;
}

}  // namespace outbox::chat
