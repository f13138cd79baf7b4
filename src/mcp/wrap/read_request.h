// One read, or one request for the list of tools, from the asking until its outcome.
#pragma once

#include <optional>
#include <string>

#include "mcp/caller.h"
#include "os/clock.h"

namespace outbox::mcp {

// Spaces the looks at something that may end at any moment: closely at first, and then less so.
class PollPace {
 public:
  bool is_due();

 private:
  os::Instant began_ = os::BootClock::now();
  os::Instant next_ = began_;
};

class ReadRequest {
 public:
  // With no `tool`, it asks for the list. `caller` must outlive it.
  ReadRequest(const Caller& caller, std::string destination, std::optional<std::string> tool, Json arguments);
  ReadRequest(const ReadRequest&) = delete;
  ReadRequest& operator=(const ReadRequest&) = delete;
  // Withdraws a request that still waits, as when the client has cancelled its call.
  ~ReadRequest();

  // Never blocks. Returns the outcome, as outbox.fetch_read() gives it, or null while there is none. After an
  // outcome or an exception, it asks anew.
  Json poll();

  Json take_arguments() { return std::move(arguments_); }

 private:
  const Caller& caller_;
  std::string destination_;
  std::optional<std::string> tool_;
  Json arguments_;
  std::string id_;  // empty unless it waits in the database
  os::Instant began_ = os::BootClock::now();
  PollPace pace_;
};

}  // namespace outbox::mcp
