#include "os/listen.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "core/text.h"

namespace outbox::os {
namespace {

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

std::optional<SocketAddress> socket_address(const Address& address) {
  const auto port = htons(static_cast<std::uint16_t>(address.port));
  if (in_addr host{}; inet_pton(AF_INET, address.host.c_str(), &host) == 1) {
    return SocketAddress{.v4 = {.sin_family = AF_INET, .sin_port = port, .sin_addr = host}};
  }
  if (in6_addr host{}; inet_pton(AF_INET6, address.host.c_str(), &host) == 1) {
    return SocketAddress{.v6 = {.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = host}};
  }
  return std::nullopt;
}

}  // namespace

std::string Address::text() const {
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

bool Address::is_loopback() const {
  return host.starts_with("127.") || host == "::1";
}

std::optional<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port) return std::nullopt;
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    return std::nullopt;
  }
  Address address{std::string(host.empty() || host == "localhost" ? "127.0.0.1" : host), *port};
  return socket_address(address) ? std::optional(address) : std::nullopt;
}

Listener listen_on(Address address) {
  auto where = socket_address(address);
  if (!where) throw BadInput("{} {}", address.text(), kAddressRule);
  const bool v4 = where->any.sa_family == AF_INET;
  socklen_t size = v4 ? sizeof where->v4 : sizeof where->v6;
  Descriptor listener(socket(where->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!listener || setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.get(), &where->any, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), &where->any, &size) != 0) {
    const Failure failure = errno == EADDRINUSE ? Failure::busy : Failure::failed;
    throw_errno("listen on", address.text(), failure);
  }
  address.port = ntohs(v4 ? where->v4.sin_port : where->v6.sin6_port);
  return {std::move(listener), std::move(address)};
}

}  // namespace outbox::os
