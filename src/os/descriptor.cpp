#include "os/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "os/limits.h"

namespace outbox::os {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  if (this != &other) {
    close();
    number_ = std::exchange(other.number_, -1);
  }
  return *this;
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make", "a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void throw_errno(std::string_view verb, std::string_view object, Failure failure) {
  note_if_shortage(errno);
  const std::string cause = std::generic_category().message(errno);
  throw Error(failure, fmt::format("cannot {} {}: {}", verb, object, cause));
}

std::string read_some(int descriptor, std::string_view name) {
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
    if (errno == EAGAIN) {
      wait_readable(descriptor, 1h);
    } else if (errno != EINTR) {
      throw_errno("read", name, errno == EISDIR ? Failure::bad_input : Failure::failed);
    }
  }
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      throw_errno("write", name);
    }
  }
}

bool wait_readable(int descriptor, Duration limit) {
  pollfd entry{.fd = descriptor, .events = POLLIN};
  return poll(&entry, 1, static_cast<int>(std::clamp<Duration::rep>(limit.count(), 0, INT_MAX))) > 0;
}

}  // namespace outbox::os
