// A connection whose handshake is done: it knows the server's revision, and puts requests as that demands.
// Thread-safe.
#pragma once

#include <atomic>
#include <mutex>

#include "core/error.h"
#include "mcp/client/connection.h"

namespace outbox::mcp_client {

// A request that has no effect got no result. Holds no secret.
class Unavailable : public Failed {
 public:
  // `trouble` is in our own words, and `detail` may be in the server's.
  Unavailable(const std::string& trouble, const std::string& detail, std::optional<Duration> wait = {})
      : Failed(detail.empty() ? trouble : trouble + ": " + detail),
        trouble_length_(trouble.size()),
        retry_after_(wait) {}

  Outcome outcome() const {
    return {.fact = Fact::destination_down,
            .error = what(),
            .trouble = std::string(what(), trouble_length_),
            .retry_after = retry_after_};
  }

 private:
  std::size_t trouble_length_;
  std::optional<Duration> retry_after_;
};

class Session {
 public:
  // Throws Error if the server doesn't come to terms by the deadline.
  Session(std::unique_ptr<Connection> connection, Deadline deadline);

  const std::string& revision() const { return revision_; }

  // Asks for all pages of the list, with secrets blanked. Leaves out what can't be called, and a repeated
  // name unless its annotations differ, since any of them may mark it as a write. Throws Error.
  std::shared_ptr<const Json> list_tools(Deadline deadline);
  // The latest such list; null before the first.
  std::shared_ptr<const Json> known_tools();

  // `tool` is the entry in the list, or null. `request` needs only its deadline and `may_send`.
  Reply call(const std::string& name, const Json& arguments, const Json& tool, Request request);

 private:
  Reply exchange(Request request);
  void shake_hands(Deadline deadline);

  const std::unique_ptr<Connection> connection_;
  std::string revision_;
  std::atomic<std::int64_t> last_id_ = 0;
  std::mutex mutex_;
  std::shared_ptr<const Json> tools_;
};

// Null if the list has none of this name.
const Json& tool_named(const Json& tools, std::string_view name);

// Why a reply has no result, as one line with no secret.
std::string problem_of(const Reply& reply);

// The value, with each of the secrets blanked.
Json redacted(Json value, const std::vector<std::string>& secrets);

}  // namespace outbox::mcp_client
