#include "cli/framework/prompt.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/text.h"
#include "core/text_file.h"
#include "os/files.h"

namespace outbox::cli {
namespace {

constexpr std::size_t kMostHiddenBytes = 65536;
// Linux silently drops the rest of a longer line.
constexpr std::size_t kLongestTypedLine = 4095;

termios terminal_before_prompt;

// Flushing keeps the rest of a pasted secret from the shell.
void restore_terminal() {
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal_before_prompt);
}

std::string read_without_echo(const std::string& question) {
  termios silent = terminal_before_prompt;
  silent.c_lflag = (silent.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ECHONL;
  const auto usual = std::signal(SIGINT, [](int number) {
    restore_terminal();  // NOLINT(bugprone-signal-handler): POSIX lists tcsetattr as safe
    std::_Exit(128 + number);
  });
  if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent) != 0) os::throw_errno("hide", "what is typed");
  std::fputs(("outbox: " + printable(question) + " ").c_str(), stderr);
  std::string line = os::read_some(STDIN_FILENO, "the terminal");
  restore_terminal();
  std::signal(SIGINT, usual);
  return line;
}

}  // namespace

std::string read_hidden_input(const std::string& question) {
  if (tcgetattr(STDIN_FILENO, &terminal_before_prompt) != 0) {
    return os::read_text_file("-", kMostHiddenBytes);
  }
  const std::string line = read_without_echo(question);
  if (line.size() > kLongestTypedLine) {
    throw BadInput("a terminal cuts a line that long: pass it with < FILE");
  }
  return decode_text_file(line, "what was typed");
}

}  // namespace outbox::cli
