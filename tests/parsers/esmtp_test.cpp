#include <gmock/gmock.h>

#include "core/text.h"
#include "esmtp/session.h"
#include "parsers.h"
#include "property.h"

namespace outbox::test {
namespace {

std::string text_of_dots_and_line_ends() {
  std::string text;
  for (int count = number_from(0, 12); count > 0; --count)
    text += one_of({".", ".", "\r", "\n", "\r\n", "a"});
  return text;
}

// What the reader makes of `wire`, which must end at its last byte.
std::string message_in(const std::string& wire) {
  esmtp::DataReader reader;
  std::string_view input = wire;
  std::string message;
  require(reader.read(input, message) && input.empty(), "it ends at the final dot");
  return message;
}

TEST(SmtpData, EndsAtTheFirstCrlfDotCrlfAndNowhereElse) {
  for_all(2000, [] {
    const std::string text = text_of_dots_and_line_ends() + "\r\n.\r\n";
    message_in(text.substr(0, ("\r\n" + text).find("\r\n.\r\n") + 3));
  });
}

TEST(SmtpData, UndoesTheStuffingOfAClientThatStuffsAfterEveryLf) {
  for_all(2000, [] {
    const std::string message = text_of_dots_and_line_ends() + "\r\n";
    require(message_in(replace_all("\n" + message, "\n.", "\n..").substr(1) + ".\r\n") == message, message);
  });
}

TEST(SmtpData, KeepsADotThatCannotHaveBeenStuffed) {
  for (const std::string message :
       {"a\n.b\r\n", "a\n.\r\n", "a\r\n.\nb\r\n", "a\r\n.\rb\r\n", "a\r..b\r\n"}) {
    EXPECT_EQ(message_in(message + ".\r\n"), message);
  }
  EXPECT_EQ(message_in(".a\r\n.\r\n"), "a\r\n");
}

TEST(SmtpPaths, GiveTheBareAddress) {
  const auto address = [](const std::string& argument) {
    const auto path = esmtp::parse_path(argument, "to:");
    return path ? path->address : "refused";
  };
  for (const char* written : {"TO:<a@b>", "to: <a@b> X=1", "To:a@b", "TO:<@c,@d:a@b>"}) {
    EXPECT_EQ(address(written), "a@b") << written;
  }
  EXPECT_EQ(address(R"(TO:<"a\"> b"@c>)"), R"("a\"> b"@c)");
  for (const char* written : {"TO:", "FROM:<a@b>", "TO:<a@b", "TO:<a@b>x", "TO:<<a@b>>", "TO:<a b@c>",
                              "TO:<\"a@b>", "TO:<\xFF@b>"}) {
    EXPECT_EQ(address(written), "refused") << written;
  }
  EXPECT_EQ(address("TO:<" + std::string(319, 'a') + "@b>"), "refused");
}

TEST(SmtpReplies, BreakLongTextAtSpacesAndCutItOff) {
  const std::string word(300, 'a');
  EXPECT_EQ(esmtp::reply_lines({550, "5.7.1", word + " " + word + "\r\n250 é"}),
            "550-5.7.1 " + word + "\r\n550 5.7.1 " + word + "\\x{0D}\\x{0A}250 \\x{E9}\r\n");
  const std::string lines = esmtp::reply_lines({550, "5.7.1", std::string(100'000, 'a')});
  EXPECT_THAT(lines, testing::EndsWith("a...\r\n"));
  EXPECT_EQ(split(lines, '\n').size(), 9);
  EXPECT_EQ(esmtp::reply_lines({334, "", ""}), "334 \r\n");
}

}  // namespace
}  // namespace outbox::test
