#include <array>
#include <filesystem>

#include "cli/program.h"
#include "command/command_sender.h"
#include "http/http_sender.h"
#include "mcp/mcp_sender.h"
#include "smtp/smtp_sender.h"

int main(int argc, char** argv) {
  const std::array kinds{outbox::smtp::kind(), outbox::http::kind(), outbox::command::kind(),
                         outbox::mcp_client::kind()};
  std::vector<std::string> words(argv + 1, argv + argc);
  if (std::filesystem::path(argv[0]).filename() == "sendmail") words.insert(words.begin(), "sendmail");
  return outbox::cli::run_program(words, kinds, OUTBOX_VERSION);
}
