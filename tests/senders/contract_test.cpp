// What core/sender.h promises, shown for every kind from its receiver's side.
#include <thread>

#include "contract_target.h"
#include "core/error.h"
#include "smtp_support.h"
#include "support/eventually.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class SenderContract : public testing::TestWithParam<ContractKind> {
 protected:
  JsonSettings settings(const char* timeout = "1m", Json::Array secrets = {kContractSecret}) const {
    return JsonSettings(
        target->settings(Json::object({{"values", std::move(secrets)}})).set("timeout", timeout));
  }

  static std::unique_ptr<Sender> create(const Settings& settings) { return GetParam().kind.create(settings); }

  static Action action(const Json::Object& members = {}) { return GetParam().action(members); }

  static Outcome send_once(Sender& sender) {
    RecordingGate gate;
    Outcome outcome = sender.send(action(), gate);
    EXPECT_EQ(gate.calls(), 1);
    return outcome;
  }

  static std::string digest_of(const Settings& settings, const char* text) {
    RecordingGate gate(false);
    create(settings)->send(action({{"text", text}}), gate);
    return gate.digests.at(0);
  }

  static void expect_down(Sender& sender) {
    RecordingGate gate;
    const Outcome outcome = sender.send(action({{"text", "private"}}), gate);
    EXPECT_THAT(outcome, EndsAs(Fact::destination_down, ""));
    EXPECT_THAT(outcome.error, testing::AllOf(Not(""), Not(HasSubstr("private"))));
    EXPECT_EQ(gate.calls(), 0);
    EXPECT_THROW(sender.check(), Error);
  }

  std::unique_ptr<ContractTarget> target = GetParam().start();
};

TEST_P(SenderContract, NothingArrivesWithoutAPass) {
  const auto sender = create(settings());
  for (int sent = 0; sent < 2; ++sent) {  // the second round may use a kept connection
    RecordingGate closed(false);
    sender->send(action(), closed);
    EXPECT_EQ(closed.calls(), 1);
    EXPECT_THAT(send_once(*sender), EndsAs(Fact::delivered, ""));
    EXPECT_EQ(target->calls(), sent + 1);
  }
}

TEST_P(SenderContract, EachConductGivesItsFactFromOnePassAndOneCall) {
  const std::pair<Conduct, Fact> rows[] = {
      {Conduct::accept, Fact::delivered}, {Conduct::vanish, Fact::unknown},
      {Conduct::defer, Fact::try_later},  {Conduct::refuse, Fact::rejected},
      {Conduct::vanish, Fact::unknown},   {Conduct::accept, Fact::delivered}};
  const auto sender = create(settings());
  int sent = 0;
  for (const auto& [conduct, fact] : rows) {
    target->behave(conduct);
    const Outcome outcome = send_once(*sender);
    EXPECT_THAT(outcome, EndsAs(fact, ""));
    EXPECT_EQ(outcome.error.empty(), fact == Fact::delivered);
    EXPECT_EQ(target->calls(), ++sent);
  }
}

TEST_P(SenderContract, AReceiverThatIsGoneMeansDown) {
  const auto sender = create(settings());
  target->go_away();
  expect_down(*sender);
}

TEST_P(SenderContract, ASecretIsNeededOnlyToSend) {
  const JsonSettings unreadable = settings("1m", {});
  EXPECT_EQ(GetParam().kind.describe(unreadable).timeout, 1min);
  expect_down(*create(unreadable));
  EXPECT_EQ(target->calls(), 0);
}

TEST_P(SenderContract, SilenceIsUnknownAtTheTimeout) {
  target->behave(Conduct::stall);
  EXPECT_THAT(send_once(*create(settings("2s"))), EndsAs(Fact::unknown, "timed out"));
  EXPECT_TRUE(eventually([&] { return target->calls() == 1; }));
}

TEST_P(SenderContract, TheWaitAtTheGateHasNoEffectAndIsNoPartOfTheTimeout) {
  RecordingGate gate;
  gate.on_pass = [&] {
    std::this_thread::sleep_for(2200ms);
    EXPECT_EQ(target->calls(), 0);
  };
  EXPECT_THAT(create(settings("2s"))->send(action(), gate), EndsAs(Fact::delivered, ""));
}

TEST_P(SenderContract, ALatePassIsUsedOrAbandonedButLeavesNoDoubt) {
  RecordingGate gate;
  gate.on_pass = [] { std::this_thread::sleep_for(kLongestGateWait + 1100ms); };
  const Fact fact = create(settings())->send(action(), gate).fact;
  EXPECT_THAT(fact, testing::AnyOf(Fact::delivered, Fact::try_later));
  EXPECT_EQ(target->calls(), fact == Fact::delivered ? 1 : 0);
  EXPECT_EQ(gate.calls(), 1);
}

TEST_P(SenderContract, TheDigestFollowsBodyAccountAndTarget) {
  const std::string digest = digest_of(settings(), "One");
  EXPECT_EQ(digest_of(settings("2m"), "One"), digest);
  EXPECT_NE(digest_of(settings(), "Two"), digest);
  EXPECT_NE(digest_of(settings("1m", {"another-account"}), "One"), digest);
  const auto first = std::exchange(target, GetParam().start());
  EXPECT_NE(digest_of(settings(), "One"), digest);
}

TEST_P(SenderContract, AnEchoedSecretIsBlanked) {
  for (const Conduct conduct : {Conduct::defer, Conduct::refuse}) {
    target->behave(conduct);
    const Outcome outcome = send_once(*create(settings()));
    EXPECT_THAT(outcome.result.dump(), HasSubstr("[secret]"));
    EXPECT_THAT(outcome.result.dump() + outcome.error, Not(HasSubstr(kContractSecret)));
  }
}

TEST_P(SenderContract, ManyThreadsShareOneSender) {
  const auto sender = create(settings());
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 5; ++i) EXPECT_THAT(send_once(*sender), EndsAs(Fact::delivered, ""));
    });
  }
  threads.clear();
  EXPECT_EQ(target->calls(), 40);
}

TEST_P(SenderContract, CheckHasNoEffect) {
  const auto sender = create(settings());
  EXPECT_THAT(sender->check(), testing::AllOf(Not(""), Not(HasSubstr(kContractSecret))));
  EXPECT_THAT(send_once(*sender), EndsAs(Fact::delivered, ""));
  EXPECT_EQ(target->calls(), 1);
}

INSTANTIATE_TEST_SUITE_P(Kinds, SenderContract, testing::ValuesIn(contract_kinds()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace outbox::test
