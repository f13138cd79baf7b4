// The one session that all calls to a server share. Servers are slow to start and keep state, so it is opened
// on first use, and replaced only when it fails or the credentials change. One that was replaced lasts until
// its last call has ended. Thread-safe.
#pragma once

#include <condition_variable>

#include "mcp/client/session.h"

namespace outbox::mcp_client {

class KeptSession {
 public:
  struct Ready {
    std::shared_ptr<Session> session;
    std::shared_ptr<const Json> tools;
  };

  explicit KeptSession(Transport& transport) : transport_(transport) {}

  // A session that has just listed its tools, and so is known to be alive. Throws Error.
  Ready checked(Deadline deadline);
  // Spares the question if an earlier list is at hand. The server may have gone since.
  Ready unchecked(Deadline deadline);

  // Later calls get another.
  void retire(const std::shared_ptr<Session>& session);

 private:
  std::shared_ptr<Session> acquire(Deadline deadline);

  Transport& transport_;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::shared_ptr<Session> session_;
  std::string fingerprint_;
  bool opening_ = false;
};

}  // namespace outbox::mcp_client
