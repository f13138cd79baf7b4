#include <filesystem>
#include <thread>

#include "config_fixture.h"
#include "support/eventually.h"

namespace outbox {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class ConfigSecret : public test::ConfigFixture {
 protected:
  std::shared_ptr<Secret> bearer(const std::string& source) const {
    return load(with_destination("bearer = " + source)).destinations.at(0).secrets.at(0);
  }

  std::string bearer_refusal(const std::string& source) const {
    return refusal_of([&] { read_secrets(load(with_destination("bearer = " + source))); });
  }
};

TEST_F(ConfigSecret, ComesFromEachSource) {
  set_variable("OUTBOX_TEST_KEY", "from env\r");
  set_variable("CREDENTIALS_DIRECTORY", folder.path());
  os::write_file(folder.file("key"), "from file");
  os::write_file(folder.file("smtp"), "from systemd\n");
  EXPECT_EQ(bearer("{ env = 'OUTBOX_TEST_KEY' }")->value(), "from env");
  EXPECT_EQ(bearer("{ file = 'key' }")->value(), "from file");
  EXPECT_EQ(bearer("{ credential = 'smtp' }")->value(), "from systemd");
  EXPECT_EQ(bearer("' $plain '")->value(), " $plain ");
}

TEST_F(ConfigSecret, IsTheSameHoweverItsFileWasSaved) {
  for (const std::string& saved : {"ké"s, "ké\n"s, "ké\r\n"s, "\r\n \nké\n \t\n\n"s, "\xEF\xBB\xBFké\r\n"s,
                                   "\xFF\xFEk\0\xE9\0\r\0\n\0"s, "\xFE\xFF\0k\0\xE9"s}) {
    os::write_file(folder.file("key"), saved);
    EXPECT_EQ(bearer("{ file = 'key' }")->value(), "ké");
  }
}

TEST_F(ConfigSecret, IsListedWithItsDestinationButNotReadOnLoading) {
  const Config config =
      load(with_destination("bearer.file = 'none'\nheaders = { A = 'x', B.file = 'none' }"));
  EXPECT_EQ(config.destinations.at(0).secrets.size(), 3U);
}

TEST_F(ConfigSecret, MissingOrEmptyNamesTheSettingAndItsSource) {
  set_variable("OUTBOX_TEST_UNSET", std::nullopt);
  set_variable("OUTBOX_TEST_EMPTY", "");
  set_variable("CREDENTIALS_DIRECTORY", std::nullopt);
  os::write_file(folder.file("blank"), "\r\n");
  const std::pair<std::string, std::string> cases[] = {
      {"{ env = 'OUTBOX_TEST_UNSET' }", "OUTBOX_TEST_UNSET: it is not set"},
      {"{ env = 'OUTBOX_TEST_EMPTY' }", "OUTBOX_TEST_EMPTY: it is empty"},
      {"{ file = 'absent' }", folder.file("absent")},
      {"{ file = 'blank' }", folder.file("blank") + ": it is empty"},
      {"{ credential = 'smtp' }", "credential smtp: CREDENTIALS_DIRECTORY is not set"},
      {"''", "is empty"},
      {"{}", "exactly one source"},
      {"{ env = 'A', file = 'b' }", "exactly one source"},
      {"{ evn = 'A' }", R"(did you mean "env"?)"},
      {"{ credential = '../key' }", "not a path"},
      {"{ command = ['x'], env = 'A' }", "exactly one source"},
      {"{ command = 'x y' }", "there is no shell"},
      {"{ command = ['x'], tll = '1m' }", R"(did you mean "ttl"?)"},
      {"{ env = 'A', ttl = '1m' }", "goes only with command"},
      {"'${KEY}'", R"(write { env = "NAME" })"},
  };
  for (const auto& [source, problem] : cases) {
    EXPECT_THAT(bearer_refusal(source),
                AllOf(StartsWith("outbox.toml:4: destinations.posts.bearer"), HasSubstr(problem)));
  }
}

TEST_F(ConfigSecret, IsNotQuotedWhenItIsInTheWrongPlace) {
  os::write_file(folder.file("two"), "hunter2\nhunter2\n");
  for (const char* source : {"{ env = 'sk_live_hunter2' }", "{ env = 'smtp://kim:hunter2@host' }",
                             "{ file = 'smtp://kim:hunter2@host' }", "{ 'smtp://kim:hunter2@host' = 1 }",
                             "{ value = 'hunter2' }", "['hunter2']", "{ file = 'two' }"}) {
    EXPECT_THAT(bearer_refusal(source), AllOf(HasSubstr("bearer"), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(ConfigSecret, IsRememberedUntilForgottenAndThenNeverStale) {
  os::write_file(folder.file("key"), "old");
  const auto secret = bearer("{ file = 'key' }");
  EXPECT_EQ(secret->value(), "old");
  os::write_file(folder.file("key"), "new");
  EXPECT_EQ(secret->value(), "old");
  secret->forget();
  EXPECT_EQ(secret->value(), "new");

  std::filesystem::remove(folder.file("key"));
  secret->forget();
  EXPECT_THROW(secret->value(), Error);
  EXPECT_THROW(secret->value(), Error);
  os::write_file(folder.file("key"), "back");
  EXPECT_EQ(secret->value(), "back");
}

TEST_F(ConfigSecret, FromACommandIsFetchedOnceForAllUntilForgotten) {
  os::write_file(folder.file("token"), "#!/bin/sh\necho >> runs\nwc -l < runs\n", 0700);
  const auto secret = bearer("{ command = ['./token'], ttl = '1h' }");
  const std::string identity = secret->identity();
  EXPECT_FALSE(std::filesystem::exists(folder.file("runs")));
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_EQ(secret->value(), "1"); });
  threads.clear();
  secret->forget();
  EXPECT_EQ(secret->value(), "2");
  EXPECT_EQ(secret->identity(), identity);
  EXPECT_NE(bearer("{ command = ['./token', 'other'] }")->identity(), identity);
}

TEST_F(ConfigSecret, FromACommandIsFetchedAgainAfterItsTtl) {
  const auto secret = bearer("{ command = ['sh', '-c', 'echo >> runs; wc -l < runs'], ttl = '50ms' }");
  EXPECT_EQ(secret->value(), "1");
  EXPECT_TRUE(test::eventually([&] { return secret->value() == "2"; }));
}

TEST_F(ConfigSecret, FromACommandThatFailsQuotesNeitherItNorItsOutput) {
  const std::pair<std::string, std::string> cases[] = {
      {"['sh', '-c', 'echo hunter2; echo hunter2 >&2; exit 4']", "status 4"},
      {"['hunter2']", "can't be started"},
      {"['sh', '-c', 'echo hunter2; sleep 600'], timeout = '100ms'", "timed out"},
      {"['sh', '-c', 'yes hunter2 | head -c 70000']", "more than 64 KiB"},
      {"['true', 'hunter2']", "is empty"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { bearer("{ command = " + row.first + " }")->value(); },
                testing::ThrowsMessage<Error>(
                    AllOf(HasSubstr("bearer"), HasSubstr(row.second), Not(HasSubstr("hunter2")))));
  }
}

}  // namespace
}  // namespace outbox
