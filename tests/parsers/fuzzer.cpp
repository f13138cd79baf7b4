// libFuzzer's entry points, for scripts/fuzz. The first byte of an input chooses the parser.
#include <cstdint>
#include <fstream>

#include "parsers.h"

// Puts the samples in the folder `corpus`.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  char choice = 0;
  int number = 0;
  for (const auto& parser : outbox::test::parser_checks()) {
    for (const std::string& sample : parser.samples) {
      std::ofstream("corpus/sample-" + std::to_string(++number)) << choice << sample;
    }
    ++choice;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto& parsers = outbox::test::parser_checks();
  if (size > 0) parsers[data[0] % parsers.size()].accepts(std::string(data + 1, data + size));
  return 0;
}
