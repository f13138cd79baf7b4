// Text that a person changes in their own editor. It lies in a private folder, which stays until discard(),
// so that no failure loses what was typed.
#pragma once

#include <functional>
#include <string>

namespace outbox::cli {

class Draft {
 public:
  explicit Draft(std::string text);

  const std::string& path() const { return path_; }

  // Runs $VISUAL, $EDITOR or vi, and calls `meanwhile` about once a second until it ends. Throws Error if the
  // editor fails.
  void open_in_editor(const std::function<void()>& on_tick) const;
  bool touched() const;
  void discard() const;

 private:
  std::string original_;
  std::string folder_;
  std::string path_;
};

}  // namespace outbox::cli
