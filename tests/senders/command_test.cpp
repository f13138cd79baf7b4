// What is particular to programs: input, environment, output, and who outlives whom.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/command_sender.h"
#include "core/error.h"
#include "os/files.h"
#include "smtp_support.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

JsonSettings command_settings(Json::Array argv, std::string_view more = "{}") {
  return JsonSettings(Json::parse(more).set("command", std::move(argv)));
}

JsonSettings script_settings(const std::string& script, std::string_view more = "{}") {
  return command_settings({"sh", "-c", script}, more);
}

Outcome run_command(const Settings& settings, const Json& payload = Json::object()) {
  RecordingGate gate;
  return command::kind().create(settings)->send(
      {.key = "task-1", .id = "id-1", .destination = "crm", .payload = payload}, gate);
}

// A script whose background child holds a named pipe open for as long as it lives.
class Straggler {
 public:
  Straggler() {
    EXPECT_EQ(mkfifo(folder_.file("pipe").c_str(), 0600), 0);
    pipe_ = os::Descriptor(open(folder_.file("pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  }

  std::string script(const std::string& then) const {
    return "exec 5>'" + folder_.file("pipe") + "'; sleep 600 & printf x >&5; " + then;
  }
  bool started() {
    return eventually([&] { return read_byte() == 1; });
  }
  bool ended() {
    return eventually([&] { return read_byte() == 0; });
  }

 private:
  ssize_t read_byte() {
    char byte = 0;
    return read(pipe_.get(), &byte, 1);
  }

  os::TempDir folder_;
  os::Descriptor pipe_;
};

TEST(CommandInput, IsTheActionWithItsDigitsAndTheOutputIsParsed) {
  EXPECT_EQ(run_command(command_settings({"cat"}), Json::parse(R"j({"sum": 0.10, "x": "$(id)"})j")).result,
            Json::parse(R"j({"key": "task-1", "id": "id-1", "destination": "crm",
                             "payload": {"sum": 0.10, "x": "$(id)"}})j"));
}

TEST(CommandInput, NeedNotBeRead) {
  const Outcome outcome = run_command(command_settings({"true"}), std::string(1U << 20U, 'x'));
  EXPECT_THAT(outcome, EndsAs(Fact::delivered, ""));
  EXPECT_TRUE(outcome.result.is_null());
}

TEST(CommandInput, NoShellReadsTheArguments) {
  EXPECT_EQ(run_command(command_settings({"echo", "$HOME; *"})).result, Json("$HOME; *"));
}

TEST(CommandEnvironment, IsOnlyWhatIsGivenAndOnlySecretsAreBlanked) {
  EXPECT_EQ(
      run_command(command_settings({"env"}, R"({"env": {"MODE": "live", "KEY": {"values": ["hunter2"]}}})"))
          .result,
      Json("KEY=[secret]\nMODE=live\nPATH=/usr/local/bin:/usr/bin:/bin"));
}

TEST(CommandEnvironment, ItsOwnPathFindsTheProgram) {
  EXPECT_THAT(run_command(command_settings({"true"}, R"({"env": {"PATH": "/nowhere"}})")),
              EndsAs(Fact::destination_down, "not in its PATH"));
}

TEST(CommandEnvironment, SecretsAreReadAgainAfterAFailure) {
  const auto sender = command::kind().create(
      script_settings(R"([ "$KEY" = new ] || exit 75)", R"({"env": {"KEY": {"values": ["old", "new"]}}})"));
  EXPECT_THAT(send_mail(*sender), EndsAs(Fact::try_later, "status 75"));
  EXPECT_THAT(send_mail(*sender), EndsAs(Fact::delivered, ""));
}

TEST(CommandOutput, IsCutWithoutHalfASecret) {
  const Outcome outcome =
      run_command(script_settings(R"(printf '%65530s%s' '' "$KEY"; head -c 1000000 /dev/zero)",
                                  R"({"env": {"KEY": {"values": ["hunter2-hunter3"]}}})"));
  EXPECT_THAT(outcome, EndsAs(Fact::delivered, ""));
  EXPECT_TRUE(outcome.result == Json(std::string(65530, ' ') + "\n[truncated]"));
}

TEST(CommandOutput, IsKeptWholeForBindUpToItsLimit) {
  const auto settings = [](const std::string& bytes) {
    return script_settings(R"(printf '{"pad":"%)" + bytes + R"(s","id":7,"echo":"%s"}' '' "$KEY")",
                           R"({"env": {"KEY": {"values": ["the-secret"]}}})");
  };
  const Outcome outcome = run_command(settings("70000"));
  EXPECT_THAT(outcome.result.string(), testing::EndsWith("[truncated]"));
  EXPECT_EQ(outcome.whole_result["id"], 7);
  EXPECT_EQ(outcome.whole_result["echo"], "[secret]");
  const auto probe = command::kind().create_probe(settings("70000"), JsonSettings(Json::object()));
  EXPECT_EQ(probe->ask(mail_action()).whole_result["id"], 7);
  EXPECT_TRUE(run_command(settings("10")).whole_result.is_null());
  EXPECT_TRUE(run_command(settings("8388608")).whole_result.is_null());
}

TEST(CommandEnding, AnyOtherStatusIsUnknownWithTheLastComplaint) {
  for (const std::string status : {"1", "3", "127"}) {
    EXPECT_THAT(run_command(script_settings("printf 'Traceback\\nNo route\\n' >&2; exit " + status)),
                EndsAs(Fact::unknown, "status " + status + ": No route"));
  }
}

TEST(CommandEnding, AProgramThatCannotStartAfterThePassMeansDown) {
  const os::TempDir folder;
  os::write_file(folder.file("program"), "#!/no/such/interpreter\n", 0700);
  EXPECT_THAT(run_command(command_settings({folder.file("program")})),
              EndsAs(Fact::destination_down, "cannot run"));
}

TEST(CommandGroup, EndsWithTheProgramOrAtItsTimeout) {
  for (const auto& [then, fact] : {std::pair{"exit 0", Fact::delivered}, {"wait", Fact::unknown}}) {
    Straggler straggler;
    EXPECT_THAT(run_command(script_settings(straggler.script(then), R"({"timeout": "2s"})")),
                EndsAs(fact, ""));
    EXPECT_TRUE(straggler.started());
    EXPECT_TRUE(straggler.ended());
  }
}

TEST(CommandGroup, EndsWhenTheSenderIsKilled) {
  Straggler straggler;
  const pid_t sender = fork();
  ASSERT_GE(sender, 0);
  if (sender == 0) {
    run_command(script_settings(straggler.script("wait"), R"({"timeout": "10m"})"));
    _exit(0);
  }
  EXPECT_TRUE(straggler.started());
  kill(sender, SIGKILL);
  waitpid(sender, nullptr, 0);
  EXPECT_TRUE(straggler.ended());
}

TEST(CommandProbes, OnlyStatusThreeIsNo) {
  const auto ask = [](const Settings& settings) {
    return command::kind().create_probe(settings, JsonSettings(Json::object()))->ask(mail_action());
  };
  const Finding found = ask(command_settings({"cat"}));
  EXPECT_EQ(found.answer, Answer::yes);
  EXPECT_EQ(found.result["id"], Json("id-1"));
  EXPECT_EQ(ask(script_settings("exit 3")).answer, Answer::no);
  for (const JsonSettings& settings :
       {script_settings("exit 1"), script_settings("kill -KILL $$"), command_settings({"/no/such/program"}),
        script_settings("sleep 600; exit 3", R"({"timeout": "100ms"})")}) {
    const Finding finding = ask(settings);
    EXPECT_EQ(finding.answer, Answer::none);
    EXPECT_THAT(finding.error, HasSubstr("the program"));
  }
}

TEST(CommandSettings, IdempotencyGivesTheKeyALifetime) {
  const auto describe = command::kind().describe;
  EXPECT_EQ(describe(command_settings({"x"})).key_lifetime, std::nullopt);
  EXPECT_EQ(describe(command_settings({"x"}, R"({"idempotency": {"window": "24h"}})")).key_lifetime, 24h);
}

TEST(CommandSettings, ABadOneIsRefusedByName) {
  const std::pair<const char*, const char*> rows[] = {
      {R"({})", "command is required"},
      {R"({"command": "tool --flag"})", "there is no shell"},
      {R"({"command": []})", "command must list"},
      {R"({"command": ["x", "\u0000"]})", "NUL"},
      {R"({"command": ["x"], "env": {"A=B": "c"}})", "env.A=B can't be"},
      {R"({"command": ["x"], "env": {"A": 1}})", "env.A must be a string"},
      {R"({"command": ["x"], "env": {"A": "${A}"}})", "aren't expanded"},
      {R"({"command": ["x"], "idempotency": {}})", "idempotency.window is required"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT([&] { command::kind().describe(JsonSettings(Json::parse(row.first))); },
                testing::ThrowsMessage<Error>(HasSubstr(row.second)));
  }
}

}  // namespace
}  // namespace outbox::test
