// A gate that remembers how it was used.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "core/sender.h"

namespace outbox::test {

class RecordingGate : public Gate {
 public:
  explicit RecordingGate(bool open = true) : open_(open) {}

  bool pass(const CallHash& digest) override {
    digests.push_back(digest.hash);
    if (on_pass) on_pass();
    return open_;
  }

  int calls() const { return static_cast<int>(digests.size()); }

  // Runs while the sender waits at the gate.
  std::function<void()> on_pass;
  std::vector<std::string> digests;

 private:
  bool open_;
};

}  // namespace outbox::test
