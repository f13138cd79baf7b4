#include <vector>

#include "cli/program.h"

int main(int argc, char** argv) {
  const std::vector<outbox::SenderKind> kinds{};
  return outbox::cli::run_program({argv + 1, argv + argc}, kinds, OUTBOX_VERSION);
}
