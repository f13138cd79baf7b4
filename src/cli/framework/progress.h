// A line on standard error that tells how far a file has been worked through, and is wiped at the end. Only a
// terminal gets it.
#pragma once

#include <chrono>
#include <string>

namespace outbox::cli {

class Progress {
 public:
  Progress(const std::string& name, std::size_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // One more item is done.
  void step(std::size_t bytes_done);

 private:
  std::string name_;
  std::size_t total_bytes_;
  bool on_terminal_;
  std::size_t items_ = 0;
  std::size_t width_ = 0;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace outbox::cli
