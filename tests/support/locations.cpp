#include "support/locations.h"

namespace outbox::test {

std::string program_path() {
  return OUTBOX_PROGRAM;
}

std::string source_path(const std::string& relative) {
  return OUTBOX_SOURCE_DIR "/" + relative;
}

}  // namespace outbox::test
