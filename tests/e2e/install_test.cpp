// The commands that an installation begins with.
#include <gmock/gmock.h>

#include "cli/commands/commands.h"
#include "config/config.h"
#include "core/text.h"
#include "http/http_sender.h"
#include "smtp/smtp_sender.h"
#include "store/migrate.h"
#include "support/program.h"

namespace outbox::test {
namespace {

using ::testing::HasSubstr;

TEST(Installation, TheVersionNamesTheSchemaToo) {
  EXPECT_THAT(run_outbox({"--version"}).out, HasSubstr("(schema " + std::to_string(store::schema_version())));
  EXPECT_EQ(Json::parse(run_outbox({"--version", "--json"}).out)["schema"], store::schema_version());
}

TEST(Installation, InitWritesAConfigThatLoadsAndNeverReplacesOne) {
  const os::TempDir folder;
  const std::string path = folder.file("outbox.toml");
  const SenderKind kinds[] = {smtp::kind(), http::kind()};
  EXPECT_THAT(run_outbox({"init"}, {.cwd = folder.path()}).out, HasSubstr("outbox migrate"));
  EXPECT_TRUE(load_config(path, kinds).destinations.empty());

  const std::string switched_on =
      replace_all(replace_all(os::read_file(path, 65536), "\n# ", "\n## "), "\n#", "\n");
  os::write_file(path, switched_on);
  const auto again = run_outbox({"init", "--config", path});
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("exists"));
  EXPECT_EQ(load_config(path, kinds).destinations.size(), 2U);
  EXPECT_EQ(run_outbox({"init", "--config", folder.file("absent/outbox.toml")}).status, 2);
}

TEST(Installation, EachCommandHasAManPageWithItsOptions) {
  const os::TempDir folder;
  ASSERT_EQ(run_outbox({"manual", folder.path()}).status, 0);
  for (const cli::Command& command : cli::commands()) {
    const std::string name = "outbox-" + replace_all(command.name, " ", "-");
    EXPECT_THAT(os::read_file(folder.file("outbox.1"), 65536), HasSubstr(replace_all(name, "-", "\\-")));
    const std::string page = os::read_file(folder.file(name + ".1"), 65536);
    for (const cli::Option& option : command.options) {
      EXPECT_THAT(page, HasSubstr(replace_all("--" + option.name, "-", "\\-")));
    }
  }
}

TEST(Installation, BothShellsCompleteCommandsAndTheirOptions) {
  // Each prints what is offered for the last of its arguments. zsh's editor is replaced by its two calls.
  const std::pair<std::string, std::string> shells[] = {
      {"bash", R"(COMP_WORDS=(outbox "$@") COMP_CWORD=$#; _outbox; echo "${COMPREPLY[@]}")"},
      {"zsh",
       R"(compadd() { echo ${(M)offers:#$words[-1]*} }; words=(outbox "$@") CURRENT=$#words; _outbox)"}};
  for (const auto& shell : shells) {
    const std::string script =
        "compdef() { :; }\n" + run_outbox({"completion", shell.first}).out + shell.second;
    const auto offers = [&](std::vector<std::string> words) {
      words.insert(words.begin(), {shell.first, "-c", script, "outbox"});
      return os::run_process({.argv = words}, kPatience).out;
    };
    EXPECT_EQ(offers({"enq"}), "enqueue\n");
    EXPECT_EQ(offers({"--config", "a.toml", "token", "rev"}), "revoke\n");
    EXPECT_EQ(offers({"wait", "key", "--time"}), "--timeout\n");
    EXPECT_EQ(offers({"--config", "enq"}), "\n");
  }
  EXPECT_EQ(run_outbox({"completion", "csh"}).status, 2);
}

}  // namespace
}  // namespace outbox::test
