// Turns a tap on a card into a verb, and its outcome into words for whoever tapped.
#pragma once

#include <optional>
#include <string>

#include "store/cards.h"
#include "web/server/worker_connection.h"

namespace outbox::chat {

struct Decision {
  std::string tap_id;  // the same if the chat delivers it again
  std::string user;
  std::string message;  // the card
  std::string data;     // a Button's, if the user's client is honest
  std::optional<std::string> note;
};

struct Verdict {
  enum class Kind {
    done,
    refused,
    repeated,    // this tap has taken effect before
    needs_note,  // Send back was tapped: ask for the note, and then decide again with it
  };

  Kind kind = Kind::refused;
  // It may quote an agent, so show it only as a quote.
  std::string words;
};

// Throws Error only if the database can't be used. It may then be called again.
Verdict decide(web::WorkerConnection& database, const store::Chat& chat, const Decision& decision);

}  // namespace outbox::chat
