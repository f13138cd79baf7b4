#include "engine/reload_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "core/text.h"

namespace outbox::engine {
namespace {

constexpr int kMostReloadRequests = 16;
constexpr std::size_t kMostReasonBytes = 4000;

union UnixAddress {
  sockaddr any;
  sockaddr_un local;
};

UnixAddress unix_address(const std::string& path) {
  UnixAddress address{.local = {.sun_family = AF_UNIX}};
  if (path.size() >= sizeof address.local.sun_path) {
    throw BadInput("the path of the reload socket {} is longer than {} bytes", path,
                   sizeof address.local.sun_path - 1);
  }
  path.copy(&address.local.sun_path[0], path.size());
  return address;
}

os::Descriptor packet_socket() {
  return os::Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

}  // namespace

ReloadSocket::ReloadSocket(const std::string& path) : listener_(packet_socket()) {
  const UnixAddress address = unix_address(path);
  if (std::error_code absent; std::filesystem::is_socket(path, absent)) unlink(path.c_str());
  if (!listener_ || bind(listener_.get(), &address.any, sizeof address) != 0 ||
      chmod(path.c_str(), 0600) != 0 || listen(listener_.get(), kMostReloadRequests) != 0) {
    os::throw_errno("listen on the reload socket", path, Failure::bad_input);
  }
}

bool ReloadSocket::take_requests() {
  for (int count = 0; count < kMostReloadRequests; ++count) {
    os::Descriptor request(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!request) break;
    requests_.push_back(std::move(request));
  }
  return !requests_.empty();
}

void ReloadSocket::answer(const std::optional<Error>& failure) {
  std::string message(1, failure ? static_cast<char>(failure->failure()) : '\0');
  if (failure) message += utf8_prefix(failure->what(), kMostReasonBytes);
  // This fails only for someone who has stopped waiting.
  for (const os::Descriptor& request : requests_) {
    send(request.get(), message.data(), message.size(), MSG_NOSIGNAL);
  }
  requests_.clear();
}

void request_reload(const std::string& path, Duration patience) {
  const UnixAddress address = unix_address(path);
  const os::Descriptor dispatcher = packet_socket();
  if (!dispatcher || connect(dispatcher.get(), &address.any, sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) {
      throw Failed("no dispatcher listens on {}: start it, or restart one that ran before an upgrade", path);
    }
    if (errno == EACCES) throw Failed("only root and the dispatcher's user may use {}", path);
    os::throw_errno("reach the dispatcher at", path, errno == EAGAIN ? Failure::busy : Failure::failed);
  }
  if (!os::wait_readable(dispatcher.get(), patience)) {
    throw Busy("the reload hasn't ended after {}, and goes on: the dispatcher's log will give its outcome",
               format_duration(patience));
  }
  std::array<char, 1 + kMostReasonBytes> message{};
  const ssize_t size = recv(dispatcher.get(), message.data(), message.size(), 0);
  if (size <= 0) throw Failed("the dispatcher stopped before it had reloaded");
  if (message[0] != '\0') throw Error(static_cast<Failure>(message[0]), std::string(&message[1], size - 1));
}

}  // namespace outbox::engine
