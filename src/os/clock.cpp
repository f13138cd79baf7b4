#include "os/clock.h"

#include <fstream>

namespace outbox::os {
namespace {

// Empty if it can't be read.
std::string words_in(const char* path) {
  std::ifstream file(path);
  std::string words;
  for (std::string word; file >> word;) words += (words.empty() ? "" : " ") + word;
  return words;
}

}  // namespace

// A container may have a boot clock that is offset from the machine's.
const std::string& boot_clock_name() {
  static const std::string name = [] {
    const std::string boot = words_in("/proc/sys/kernel/random/boot_id");
    return boot.empty() ? boot : boot + " " + words_in("/proc/self/timens_offsets");
  }();
  return name;
}

}  // namespace outbox::os
