// Listening TCP sockets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace outbox::os {

inline constexpr int kUsualWebPort = 8640;

struct Address {
  std::string host;  // an IPv4 or IPv6 address
  int port = 0;      // 0 stands for any free one

  // "127.0.0.1:8640" or "[::1]:8640".
  std::string text() const;
  bool is_loopback() const;
};

// Completes a sentence about a value that parse_address() refuses.
inline constexpr std::string_view kAddressRule =
    "must be an IP address and a port, like 127.0.0.1:8640 or [::1]:8640";

// Reads what Address::text() writes. "localhost", or no host at all, is 127.0.0.1.
std::optional<Address> parse_address(std::string_view text);

struct Listener {
  Descriptor socket;  // doesn't block
  Address address;    // with the port that it got
};

// Throws Error, with Failure::busy if the address is taken.
Listener listen_on(Address address);

}  // namespace outbox::os
