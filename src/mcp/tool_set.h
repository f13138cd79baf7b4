// The tools that a server offers, apart from revisions and transports: Outbox's own, or a wrapped server's.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/duration.h"
#include "core/error.h"
#include "core/json.h"

namespace outbox::mcp {

struct Reply;

// Asks the transport to keep a reply back, and meanwhile to serve other messages. If the client cancels the
// request, this is destroyed and nothing is sent.
struct Deferral {
  // Must not block. Gives the reply as it now stands, and throws as the function that was first called does.
  // If that reply is deferred too, its `poll` is the next to be called, and the rest of its Deferral is
  // ignored.
  std::function<Reply()> poll;
  // When this has passed, the latest reply is sent even though it is deferred.
  Duration timeout{};
  Duration poll_interval = 200ms;
  // False if the reply is good as it stands. It is then sent at once in a batch, or when the input ends.
  bool required = true;
  // The action whose news would end the wait, if that is what it waits for. HTTP can wait for nothing else.
  std::string action_key;
};

struct Reply {
  // The whole result of the method: {"tools"}, or {"content", "structuredContent", "isError"}. The protocol
  // adds what the revision asks for. Null, in a deferred reply, means an error that says the time ran out.
  Json result;
  std::optional<Deferral> deferral;
};

// Answered as a protocol error, where any other exception of call() becomes a result with isError.
class UnknownTool : public Error {
 public:
  explicit UnknownTool(const std::string& name);
};

// The client is told the text of an Error, and of an SqlError that is a refusal. Any other goes to the log.
class ToolSet {
 public:
  virtual ~ToolSet() = default;

  // For the model. Must not need the database, so that a host can connect while that is away.
  virtual std::string instructions() = 0;
  virtual Reply list() = 0;
  // `arguments` is an object.
  virtual Reply call(const std::string& name, Json arguments) = 0;
};

// A result of tools/call that is one block of text.
Json text_result(std::string text, bool is_error);

}  // namespace outbox::mcp
