// What the rest of src/chat needs from a chat service, and what the services' adapters share.
#pragma once

#include <string>

#include "chat/card.h"
#include "core/duration.h"
#include "core/error.h"
#include "core/secret.h"
#include "http/client.h"
#include "web/server/worker_connection.h"

namespace outbox::chat {

// Bounds connecting, and again the exchange. Twice this, and the time between renewals, must fit the lease.
inline constexpr Duration kCallTimeout = 10s;

// A call that the chat didn't confirm. Its text holds no secret.
class ChatError : public Error {
 public:
  enum class Kind {
    unavailable,  // nothing gets through just now, and this call may or may not have
    refused,      // this call had no effect, perhaps because of what it said
    gone,         // the message can never be edited again
  };

  ChatError(Kind kind, const std::string& message, Duration retry_after = 0ms)
      : Error(Failure::failed, message), kind_(kind), retry_after_(retry_after) {}
  Kind kind() const { return kind_; }
  Duration retry_after() const { return retry_after_; }

 private:
  Kind kind_;
  Duration retry_after_;
};

// One thread calls listen(), and another the rest. All throw Error.
class Provider {
 public:
  virtual ~Provider() = default;

  // Reads the secrets. Returns text that is no secret, and changes if the old cards can't be edited any more.
  virtual std::string account() = 0;
  // Returns the message's id, and only if the chat has confirmed it.
  virtual std::string post(const Card& card) = 0;
  virtual void edit(const std::string& message, const Card& card) = 0;
  // Waits a while for taps, and deals with them. It returns within about a second of a stop.
  virtual void listen(web::WorkerConnection& database) = 0;
};

// The token's value. Throws Error if it couldn't go into a URL or a header as it is.
std::string token_of(Secret& token);

// POSTs `body`. Throws ChatError if no answer comes.
http::Response post_json(http::Client& client, const std::string& url, Headers headers, const Json& body);

// The chat's own words for an error, as one short line without the token.
std::string error_words(std::string_view words, std::string_view token);

// A wait that the chat asks for in seconds, within reason; zero if that is no number.
Duration asked_wait(std::string_view seconds);

}  // namespace outbox::chat
