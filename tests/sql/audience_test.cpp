// Agents, recipients, fields, floods and review hours, from the config file to the database.
#include <rapidcheck.h>

#include "config/config.h"
#include "core/error.h"
#include "fixture.h"
#include "os/files.h"
#include "store/migrate.h"

namespace outbox::test {
namespace {

class Audience : public SqlTest {
 protected:
  // Publishes "posts" as the only destination, or returns the refusal. `settings` start on line 4.
  std::string configure(const std::string& settings, const std::string& kind = "mail") {
    static constexpr auto kCreate = [](const Settings&) { return std::unique_ptr<Sender>(); };
    static constexpr SenderKind kKinds[] = {
        {"any", [](const Settings&) { return Description{.shape = Json::object()}; }, kCreate},
        {"mail", describe_mail, kCreate}};
    os::write_file(folder.file("o.toml"), "[destinations.posts]\nkind = '" + kind + "'\n\n" + settings);
    try {
      store::publish(owner, published(load_config(folder.file("o.toml"), kKinds).destinations));
      return "ok";
    } catch (const Error& error) {
      return error.what();
    }
  }

  static Description describe_mail(const Settings& /*settings*/) {
    return {.shape = Json::parse(R"({"object": true, "closed": true, "fields": [
      {"name": "to", "type": "addresses", "recipients": true, "required": true},
      {"name": "bcc", "type": "addresses", "recipients": true}, {"name": "subject", "type": "line"}]})")};
  }

  std::string offer(const std::string& payload) {
    return verdict(alice, "SELECT outbox.enqueue($1, 'posts', $2)",
                   {"k" + std::to_string(++serial), payload});
  }
  static std::string blind_copy(const std::string& address) {
    return Json::object({{"to", "kim@example.com"}, {"bcc", address}}).dump();
  }
  void arm(int batch = 1000) {
    owner.query("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), $1))",
                {std::to_string(batch)});
  }
  std::string paused() {
    return owner.text("SELECT string_agg(agent, ',') FROM outbox_private.pause WHERE automatic");
  }

  os::TempDir folder;
  int serial = 0;
};

TEST_F(Audience, OnlyListedAgentsUseOrSeeADestination) {
  ASSERT_EQ(configure("agents = ['alice']", "any"), "ok");
  enqueue("a");
  EXPECT_THAT(verdict(bob, "SELECT outbox.enqueue('b', 'posts', '{}')"), StartsWith("42501"));
  EXPECT_THAT(verdict(bob, "SELECT outbox.enqueue('a', 'posts', '{}')"), StartsWith("42501"));
  EXPECT_THAT(
      verdict(bob, "INSERT INTO outbox.actions (key, destination, payload) VALUES ('b', 'posts', '{}')"),
      StartsWith("42501"));
  const std::string listed = "SELECT may_enqueue FROM outbox.destinations WHERE name = 'posts'";
  EXPECT_EQ(alice.text(listed), "t");
  EXPECT_EQ(rita.text(listed), "f");
  EXPECT_EQ(bob.text(listed), "");
  EXPECT_EQ(bob.text(R"(SELECT outbox.status() -> 'destinations' @> '[{"name": "posts"}]')"), "f");
  ASSERT_EQ(configure("agents = ['bob']", "any"), "ok");
  EXPECT_THAT(verdict(alice, "SELECT outbox.enqueue('a', 'posts', '[1]', if_different => 'replace')"),
              StartsWith("42501"));
}

TEST_F(Audience, DenyHoldsInEverySpellingAndForEveryVerb) {
  ASSERT_EQ(configure(""), "ok");
  enqueue("old", blind_copy("x@rival.example"));
  ASSERT_EQ(
      configure(
          "recipients.deny = ['*@Rival.example.', '*@bücher.example', 'boss@example.com', '*@*.b.example']"),
      "ok");
  for (const char* address :
       {"X@RIVAL.Example", "\"kim@example.com\" <x@rival.example>", "x@rival.example。", "x@ｒival.example",
        "x@ri\u00adval.example", "x@BÜCHER.example", "x@bu\u0308cher.example", "x@XN--bcher-kva.example",
        "x%rival.example@example.com", "rival.example!x@example.com", "\"x@rival.example\"@example.com",
        "\"b\\oss\"@example.com", "boss+x@example.com", "team: a@example.com, x@a.b.example;",
        "x@[192.0.2.1]"}) {
    EXPECT_THAT(offer(blind_copy(address)), HasSubstr("recipients.deny")) << address;
  }
  for (const char* address :
       {"rival.example@example.com", "x@bucher.example", "x@arrival.example", "x@b.example"}) {
    EXPECT_EQ(offer(blind_copy(address)), "ok") << address;
  }
  EXPECT_THAT(verdict(rita, "SELECT outbox.edit('old', $1)", {blind_copy("y@rival.example")}),
              StartsWith("OB001"));
  EXPECT_THAT(verdict(rita, "SELECT outbox.approve('old')"), StartsWith("OB001"));
  rita.query("SELECT outbox.cancel('old')");
  EXPECT_THAT(verdict(rita, "SELECT outbox.requeue('old')"), StartsWith("OB001"));
  EXPECT_THAT(verdict(rita, "SELECT outbox.uncancel('old')"), StartsWith("OB001"));
  EXPECT_EQ(
      verdict(owner, "SELECT outbox_private.queue_notification('digest', '(outbox)', NULL, 'posts', $1)",
              {blind_copy("x@rival.example")}),
      "ok");

  force("old", "sent");
  enqueue("bound", R"({"to": "{{n}}@rival.example"})",
          R"(, bind => '{"n": {"key": "old", "pointer": "/id"}}')");
  arm();
  EXPECT_THAT(peek("bound", "state || error"), testing::ContainsRegex("needs_approval.*recipients.deny"));
}

TEST_F(Audience, AStrangerNeedsApproval) {
  ASSERT_EQ(configure("recipients.approve_unless = ['*@example.com', 'kim@xn--bcher-kva.example']"), "ok");
  for (const char* address : {"Lee <LEE@Example.COM>", "Kim@BÜCHER.example"}) {
    EXPECT_EQ(enqueue(address, blind_copy(address))["state"], "held") << address;
  }
  for (const char* address :
       {"\"a@example.com\" <x@b.example>", "x%b.example@example.com", "b.example!x@example.com",
        "\"x@b.example\"@example.com", "x@example.com.b.example", "lee@bücher.example"}) {
    EXPECT_EQ(enqueue(address, blind_copy(address))["state"], "needs_approval") << address;
  }
}

TEST_F(Audience, FieldsCheckTypesRangesAndLengths) {
  ASSERT_EQ(configure(R"(fields.order.count = { type = "integer", required = true, min = 1, max = 9 }
fields.tags = { type = "array", max_length = 1 }
fields.size = { type = "string", one_of = ["s", "m"] })",
                      "any"),
            "ok");
  EXPECT_EQ(offer(R"({"order": {"count": 9}, "tags": [1], "size": "m"})"), "ok");
  EXPECT_EQ(offer("{}"), "OB001 payload.order.count is missing");
  EXPECT_THAT(offer(R"({"order": {"count": 1.5}})"), HasSubstr("must be a whole number"));
  EXPECT_THAT(offer(R"({"order": {"count": "1"}})"), HasSubstr("must be a whole number"));
  EXPECT_THAT(offer(R"({"order": {"count": 10}})"), HasSubstr("must be at most 9"));
  EXPECT_THAT(offer(R"({"order": {"count": 1}, "tags": [1, 2]})"), HasSubstr("has 2 entries"));
  EXPECT_THAT(offer(R"({"order": {"count": 1}, "size": "l"})"), HasSubstr("must be one of"));
  ASSERT_EQ(configure("fields = { subject = { type = 'string', max_length = 3 }, to.max_length = 1 }"), "ok");
  EXPECT_THAT(offer(R"({"to": "a@b.example", "subject": "a\nb"})"), HasSubstr("line break"));
  EXPECT_THAT(offer(R"({"to": "a@b.example, c@b.example"})"), HasSubstr("has 2 addresses"));
}

TEST_F(Audience, ABadSettingNamesItsLine) {
  for (const char* setting :
       {"agents = 'a'", "pause_agent_above = '5'", "pause_agent_above = '0/1h'",
        "recipients.deny = ['b.example']", "recipients.allow = []", "fields.to.required = false",
        "fields.subject.type = 'number'", "fields.extra.type = 'string'", "fields.subject.min = 1",
        "fields.subject.one_of = [1]",
        "review_hours = { from = '09:00', to = '17:00', zone = 'Europe/Berlim' }",
        "review_hours = { from = '09:00', to = '25:00', zone = 'UTC' }",
        "review_hours = { days = 'mon-', from = '09:00', to = '17:00', zone = 'UTC' }"}) {
    EXPECT_THAT(configure(setting), HasSubstr("o.toml:4: destinations.posts.")) << setting;
  }
  EXPECT_THAT(configure("recipients.deny = ['*@b.example']", "any"), HasSubstr("has no recipients"));
}

TEST_F(Audience, AFloodPausesItsAgentUntilAResumeForgivesIt) {
  ASSERT_EQ(configure("hold = '0s'\npause_agent_above = '3/1h'", "any"), "ok");
  const auto queue = [&](int count) {
    for (int i = 0; i < count; ++i) ASSERT_EQ(offer("[" + std::to_string(serial) + "]"), "ok");
  };
  queue(3);
  arm();
  enqueue("k1", "[99]", ", if_different => 'replace'");
  arm();
  EXPECT_EQ(paused(), "");
  queue(9);
  arm(1);
  EXPECT_EQ(paused(), "alice");
  EXPECT_THAT(alice.text("SELECT outbox.receipt('k4')"), HasSubstr("more than 3 in 1h"));
  rita.query("SELECT outbox.resume(agent => 'alice')");
  queue(3);
  arm();
  EXPECT_EQ(paused(), "");
  queue(1);
  arm();
  EXPECT_EQ(paused(), "alice");
}

TEST_F(Audience, ArmingTakesAgentsInTurn) {
  alice.query("SELECT outbox.enqueue('a' || n, 'posts', jsonb_build_array(n)) FROM generate_series(1, 50) n");
  bob.query("SELECT outbox.enqueue('b', 'posts', '{}')");
  arm(10);
  EXPECT_EQ(peek("b", "armed_at IS NOT NULL"), "t");
  EXPECT_EQ(owner.text("SELECT count(*) FROM outbox_private.full_action WHERE armed_at IS NOT NULL"),
            "6");  // at most half of the ten for each
}

TEST_F(Audience, AnActionShowsThatItsDestinationIsGone) {
  enqueue("a");
  arm();
  store::publish(owner, Json::array());
  EXPECT_THAT(alice.text("SELECT outbox.receipt('a')"), HasSubstr("no longer configured"));
  EXPECT_EQ(rita.json("SELECT outbox.inspect('a')")["action"]["stranded"], true);
  EXPECT_EQ(
      rita.text(R"(SELECT outbox.status() -> 'destinations' @> '[{"name": "posts", "stranded": true}]')"),
      "t");
  EXPECT_THAT(owner.text("SELECT line FROM outbox_private.problems('{}')"),
              HasSubstr("Actions wait for posts"));
}

TEST_F(Audience, AHoldOfZeroWaitsForTheNextOpening) {
  ASSERT_EQ(configure("hold = '0s'\nreview_hours = { days = 'mon-fri', from = '09:00', to = '17:00', zone = "
                      "'Europe/Berlin' }"),
            "ok");
  const std::string end =
      "SELECT outbox_private.utc(outbox_private.window_end(d, $1)) "
      "FROM outbox_private.destination d WHERE name = 'posts'";
  EXPECT_EQ(owner.text(end, {"2026-03-27T15:59:00Z"}), "2026-03-27T15:59:00Z");
  EXPECT_EQ(owner.text(end, {"2026-03-27T16:00:00Z"}), "2026-03-30T07:00:00Z");
}

TEST_F(Audience, ReviewHoursAgreeWithCountingMinutes) {
  const std::vector<std::pair<std::string, std::string>> changes = {
      {"Europe/Berlin", "2026-03-29T01:00Z"},       {"Europe/Berlin", "2026-10-25T01:00Z"},
      {"America/Santiago", "2026-04-05T03:00Z"},    {"America/New_York", "2026-03-08T07:00Z"},
      {"Australia/Lord_Howe", "2026-10-03T15:30Z"}, {"Pacific/Apia", "2011-12-30T10:00Z"}};
  const auto pick = [](int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
  };
  const auto property = [&] {
    const auto& [zone, change] = changes[pick(0, 5)];
    const int mask = pick(1, 127);
    Json days = Json::array();
    for (int day = 1; day <= 7; ++day) {
      if ((mask >> (day - 1) & 1) != 0) days.push_back(day);
    }
    const int length = pick(1, 48) * 30;
    const int reach = pick(0, 1) == 0 ? 240 : 20'000;
    const int hold = pick(1, std::min(reach, 3 * length * static_cast<int>(days.items().size())));
    const Json hours = Json::object({{"days", days},
                                     {"from", pick(0, reach == 240 ? 7 : 47) * 1800},
                                     {"length", length * 60},
                                     {"zone", zone}});
    RC_ASSERT(owner.text(R"(
      WITH given AS (SELECT $1::jsonb AS h, $2::timestamptz - $3::integer * interval '1 minute' AS opens)
      SELECT outbox_private.after_hours(h, opens, $4::integer * interval '1 minute') - (
        SELECT t + interval '1 minute'
        FROM (SELECT generate_series(opens, opens + interval '900 hours', '1 minute') AS t) minutes,
             LATERAL (SELECT (t AT TIME ZONE (h ->> 'zone')) - (h -> 'from')::integer * interval '1 s' AS wall) w
        WHERE h -> 'days' @> to_jsonb(extract(isodow FROM wall))
          AND extract(epoch FROM wall::time) < (h -> 'length')::integer
        OFFSET $4::integer - 1 LIMIT 1) FROM given)",
                         {hours.dump(), change, std::to_string(pick(0, reach)), std::to_string(hold)}) ==
              "00:00:00");
  };
  rc::detail::TestParams parameters;
  parameters.seed = 6;
  parameters.maxSuccess = 150;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
}

}  // namespace
}  // namespace outbox::test
