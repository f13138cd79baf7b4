// The Unix socket on which `outbox reload` asks a running dispatcher to reload, and learns the outcome.
//
// A signal gets no answer, and only the running process can judge a config: it alone has its credentials.
// Connecting is the request. The answer is one message: the exit status as a byte, then the reason.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "os/descriptor.h"

namespace outbox::engine {

// Names the socket's path, for both ends.
inline constexpr const char* kReloadSocketVariable = "OUTBOX_RELOAD_SOCKET";

class ReloadSocket {
 public:
  // Listens, for our own user and root. Replaces a socket that an earlier run left. Throws Error.
  explicit ReloadSocket(const std::string& path);

  // Takes the requests that are waiting, and says whether there were any. Call it only as a reload begins, so
  // that nobody gets the outcome of one that read the files before they asked.
  bool take_requests();
  // Answers those that were taken.
  void answer(const std::optional<Error>& failure);

 private:
  os::Descriptor listener_;
  std::vector<os::Descriptor> requests_;
};

// Returns once the new config is in force. Otherwise it throws Error, with the dispatcher's reason if it gave
// one.
void request_reload(const std::string& path, Duration patience);

}  // namespace outbox::engine
