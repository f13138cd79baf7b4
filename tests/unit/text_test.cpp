#include "core/text.h"

#include <gmock/gmock.h>

#include "core/crypto.h"
#include "core/duration.h"
#include "core/error.h"

namespace outbox {
namespace {

TEST(Text, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable("Zoë\x1b]0;x\a\r\n\xc2\x9b"), "Zoë\\x1b]0;x\\x07\\r\\n\\x9b");
  std::string reversal;
  append_code_point(0x202E, reversal);
  EXPECT_EQ(printable(reversal), "\\u202e");
}

TEST(Text, ReplacesOverlongAndSurrogateAndCutSequences) {
  const std::string mark = "\xef\xbf\xbd";
  EXPECT_EQ(storable("\xc0\x80"), mark + mark);
  EXPECT_EQ(storable("\xed\xa0\x80"), mark + mark + mark);
  EXPECT_EQ(storable("a\xf0\x9f"), "a" + mark + mark);
  EXPECT_EQ(storable("🙂é"), "🙂é");
}

TEST(Text, NeverCutsInsideACharacter) {
  EXPECT_EQ(utf8_prefix("a🙂b", 4), "a");
  EXPECT_EQ(utf8_prefix("a🙂b", 5), "a🙂");
}

TEST(Durations, ReadAsPeopleWriteThem) {
  for (const char* text : {"10m", "10 min", "600s", " 10 Minutes ", "9m 60s", "600000ms"}) {
    EXPECT_EQ(parse_duration(text), 10min) << text;
  }
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("0s"), 0ms);
}

TEST(Durations, AreRefusedWhenUnclear) {
  EXPECT_THAT([] { parse_duration("600"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("has no unit")));
  for (const char* text : {"", "m", "-5s", "1,5h", "1.2.3s", "5 moons", "1h30", "99999999999999999999d"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(Durations, AreWrittenInTheirTwoLargestUnits) {
  EXPECT_EQ(format_duration(598s), "9m58s");
  EXPECT_EQ(format_duration(49h + 5min), "2d1h");
  EXPECT_EQ(format_duration(250ms), "250ms");
  EXPECT_EQ(format_duration(0ms), "0s");
}

TEST(Crypto, ReadsBase64WithBreaksAndWithoutPadding) {
  EXPECT_EQ(to_base64("hello"), "aGVsbG8=");
  EXPECT_EQ(from_base64("aGVs\r\nbG8=\n"), "hello");
  EXPECT_EQ(from_base64("aGVsbG8"), "hello");
  EXPECT_EQ(from_base64(""), "");
  EXPECT_EQ(from_base64("aG=sbG8"), std::nullopt);
  EXPECT_EQ(from_base64("a!b?"), std::nullopt);
}

TEST(Crypto, HashTellsPartsApart) {
  EXPECT_NE(hash_of({"ab", "c"}), hash_of({"a", "bc"}));
}

}  // namespace
}  // namespace outbox
