// The parsers that Outbox wrote itself in C++, each with what must hold for any bytes. The property tests and
// the fuzzer share this list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace outbox::test {

struct ParserCheck {
  std::string name;
  // Calls require(), and lets the parser's refusal through.
  void (*check)(const std::string& bytes);
  // Good input, from which other input is made.
  std::vector<std::string> samples;

  // False if the parser refused the bytes as bad input. Throws on anything else that goes wrong.
  bool accepts(const std::string& bytes) const;
};

const std::vector<ParserCheck>& parser_checks();

// Throws std::logic_error, so that it works outside GoogleTest too.
void require(bool holds, std::string_view what);

}  // namespace outbox::test
