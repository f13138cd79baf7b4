#include <fmt/core.h>

#include "../unit/config_fixture.h"
#include "core/text.h"
#include "parsers.h"
#include "property.h"

namespace outbox::test {
namespace {

class SavedConfig : public ConfigFixture {};

TEST_F(SavedConfig, IsReadOrRefusedWithItsName) {
  const std::vector<std::string> settings{"hold = '10 min'", "rate = '60/1m'", "key = 'a-{b.c}-{d}'",
                                          "bearer = { env = 'KEY' }", "rules = [{ status = 409 }]"};
  for_all(100, [&] {
    try {
      load(with_destination(mutation_of(settings)));
    } catch (const Error& error) {
      require(error.failure() == Failure::bad_input && std::string(error.what()).starts_with(path()),
              error.what());
    }
  });
}

TEST_F(SavedConfig, GivesTheSameHoldWhateverItsLineEnds) {
  for_all(30, [&] {
    const int minutes = number_from(0, 600);
    const std::string text = with_destination(fmt::format("hold = '{} min'", minutes));
    const std::string saved = replace_all(trim(text), "\n", one_of({"\n", "\r\n", "\n \n"}));
    const Config config = load(one_of({"", "\xEF\xBB\xBF", "\r\n"}) + saved + one_of({"", "\r\n\r\n"}));
    require(config.destinations.at(0).hold == minutes * 1min, saved);
  });
}

TEST_F(SavedConfig, GivesTheSameRateInEverySpelling) {
  for_all(20, [&] {
    const int count = number_from(1, 1'000'000);
    const std::string text = fmt::format("rate = '{}{}'", count, one_of({"/1m", " / 60 s", "/minute"}));
    const Json rate = load(with_destination(text)).destinations.at(0).guards["rate"];
    require(rate["count"] == Json(count) && rate["period_ms"] == Json(60'000), text);
  });
}

}  // namespace
}  // namespace outbox::test
