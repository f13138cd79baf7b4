#include "curl/sockets.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "os/limits.h"

namespace outbox::curl {

void Sockets::attach(Easy& easy) {
  easy.set(CURLOPT_OPENSOCKETFUNCTION, &Sockets::open);
  easy.set(CURLOPT_OPENSOCKETDATA, this);
  easy.set(CURLOPT_CLOSESOCKETFUNCTION, &Sockets::close);
  easy.set(CURLOPT_CLOSESOCKETDATA, this);
}

bool Sockets::take_opened() {
  return std::exchange(opened_, false);
}

void Sockets::cut() const {
  for (const int socket : open_) shutdown(socket, SHUT_RDWR);
}

void Sockets::stop_reading() const {
  for (const int socket : open_) shutdown(socket, SHUT_RD);
}

bool Sockets::closed_by_server(Duration patience) const {
  if (open_.empty()) return false;
  pollfd watched{.fd = open_.back(), .events = POLLRDHUP};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

// Not SIOCOUTQ: that counts unacknowledged bytes too, and a server delays its acknowledgement by 40 ms.
bool Sockets::has_unsent_bytes() const {
  return std::any_of(open_.begin(), open_.end(), [](int socket) {
    int bytes = 0;
    return ioctl(socket, SIOCOUTQNSD, &bytes) == 0 && bytes > 0;
  });
}

curl_socket_t Sockets::open(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) noexcept {
  auto& sockets = *static_cast<Sockets*>(self);
  if (!os::has_spare_files()) return CURL_SOCKET_BAD;
  const int socket = ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  if (socket < 0) {
    os::note_if_shortage(errno);
    return CURL_SOCKET_BAD;
  }
  sockets.open_.push_back(socket);
  sockets.opened_ = true;
  return socket;
}

int Sockets::close(void* self, curl_socket_t socket) noexcept {
  std::erase(static_cast<Sockets*>(self)->open_, socket);
  return ::close(socket);
}

}  // namespace outbox::curl
