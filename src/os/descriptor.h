// An owned file descriptor, and the plain system calls on one.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/duration.h"
#include "core/error.h"

namespace outbox::os {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes ownership. A negative number, as a failed call returns, makes an empty one.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();
  // Gives up ownership.
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read;
  Descriptor write;
};

// Both ends close on exec.
Pipe make_pipe();

// Throws Error: "cannot VERB OBJECT: " and the text for errno.
[[noreturn]] void throw_errno(std::string_view verb, std::string_view object,
                              Failure failure = Failure::failed);

// One read. Empty at the end of input. `name` is for the error.
std::string read_some(int descriptor, std::string_view name);
void write_all(int descriptor, std::string_view bytes, std::string_view name);

// True once a read wouldn't block; false if the time ran out or a signal handler ran.
bool wait_readable(int descriptor, Duration limit);

}  // namespace outbox::os
