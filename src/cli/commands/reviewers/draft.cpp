#include "cli/commands/reviewers/draft.h"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "os/files.h"
#include "os/process.h"

namespace outbox::cli {
namespace {

std::string chosen_editor() {
  for (const char* variable : {"VISUAL", "EDITOR"}) {
    const char* editor = std::getenv(variable);
    if (editor != nullptr && !trim(editor).empty()) return editor;
  }
  return os::find_program("editor") ? "editor" : "vi";
}

// A Ctrl-C reaches the whole foreground group, but is meant for the editor.
class InterruptShield {
 public:
  InterruptShield() : previous_(std::signal(SIGINT, [](int) {})) {}
  InterruptShield(const InterruptShield&) = delete;
  InterruptShield& operator=(const InterruptShield&) = delete;
  ~InterruptShield() { std::signal(SIGINT, previous_); }

 private:
  void (*previous_)(int);
};

}  // namespace

Draft::Draft(std::string text)
    : original_(std::move(text)), folder_(std::filesystem::temp_directory_path() / "outbox-edit-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) {
    throw Failed("can't make {}: {}", folder_, std::strerror(errno));
  }
  path_ = folder_ + "/payload.json";
  os::write_file(path_, original_);
}

void Draft::open_in_editor(const std::function<void()>& on_tick) const {
  const std::string editor = chosen_editor();
  const InterruptShield shield;
  // By custom the variable is a piece of shell, such as "code --wait". The path stays an argument. SIGHUP
  // lets an editor rescue unsaved text.
  os::Process process({.argv = {"/bin/sh", "-c", "trap : INT; " + editor + " \"$@\"", "sh", path_},
                       .input = std::nullopt,
                       .detached = false,
                       .death_signal = SIGHUP});
  while (!process.wait(1s)) on_tick();
  if (const int status = process.wait(); status != 0) {
    throw Failed("the editor ({}) ended with status {}, so nothing was changed", editor, status);
  }
}

bool Draft::touched() const {
  std::error_code missing;
  const auto size = std::filesystem::file_size(path_, missing);
  return !missing && (size != original_.size() || os::read_file(path_, size) != original_);
}

void Draft::discard() const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace outbox::cli
