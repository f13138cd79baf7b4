// What the tests' servers can do with a connection, beyond reading and writing.
#pragma once

#include <string>

#include "sandbox/tcp_server.h"

namespace outbox::sandbox {

// Takes PEM files, and throws Error if they can't be used. False if the handshake fails.
bool start_tls(Peer& peer, const std::string& certificate_file, const std::string& key_file);

// Discards whatever arrives meanwhile.
inline void wait_until_closed(Peer& peer) {
  while (peer.read(4096)) continue;
}

}  // namespace outbox::sandbox
