#include "property.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

namespace outbox::test {

void for_all(int cases, const std::function<void()>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter quiet;
  const auto result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata(), parameters, quiet);
  std::ostringstream story;
  rc::detail::printResultMessage(result, story);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << story.str();
}

int number_from(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::string one_of(const std::vector<std::string>& choices) {
  return choices[number_from(0, static_cast<int>(choices.size()) - 1)];
}

std::string mutation_of(const std::vector<std::string>& samples) {
  const auto place_in = [](const std::string& text) { return number_from(0, static_cast<int>(text.size())); };
  std::string text = one_of(samples);
  for (int edits = number_from(0, 3); edits > 0; --edits) {
    const std::string other = one_of(samples);
    const std::string piece = other.substr(place_in(other));
    const std::string added = number_from(0, 2) == 2 ? std::string(1, static_cast<char>(number_from(0, 255)))
                                                     : piece.substr(0, number_from(0, 4));
    const int place = place_in(text);
    text.replace(place, number_from(0, 2), added);
  }
  RC_LOG() << "input: " << testing::PrintToString(text) << '\n';
  return text;
}

}  // namespace outbox::test
