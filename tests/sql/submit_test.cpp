#include <fmt/core.h>

#include "fixture.h"

namespace outbox::test {
namespace {

using ::testing::MatchesRegex;

class Submit : public SqlTest {
 protected:
  Submit() { guard(R"({"lookalike": {"window_ms": 72000000}, "weak_keys": "refuse"})"); }

  void guard(const std::string& guards) {
    owner.query("UPDATE outbox_private.destination SET guards = $1, rules_version = rules_version + 1",
                {guards});
  }
  void arm() {
    owner.query("SELECT outbox_private.arm(outbox_private.next_to_arm(outbox_private.arming_heads(), 1000))");
  }
  static Json submit(Connection& agent, const std::string& destination, const std::string& payload) {
    return agent.json("SELECT outbox.submit($1, $2)", {destination, payload});
  }
  Json post(const std::string& payload = "{}") { return submit(alice, "posts", payload); }
  static std::string mail_to(const std::string& to, const std::string& subject, const std::string& text) {
    return Json::object({{"to", to}, {"subject", subject}, {"text", text}}).dump();
  }
  Json report(const std::string& text) {
    return submit(alice, "email", mail_to("kim@example.com", "Report", text));
  }
  static std::string key_of(const Json& receipt) { return receipt["key"].string(); }
  static std::string stem_of(const std::string& key) { return key.substr(0, key.rfind('/')); }
  // The state, and the twin if there is one.
  std::string standing(const std::string& key) {
    return peek(key, "concat_ws(' ', state, jsonb_path_query_first(flags, '$[*].twin') #>> '{}')");
  }
  // Moves all that has happened into the past.
  void pass(const std::string& time) {
    for (const char* table : {"queue", "archive"}) {
      owner.query(fmt::format("UPDATE outbox_private.{} SET finished_at = finished_at - $1::interval", table),
                  {time});
    }
    owner.query("UPDATE outbox_private.revision SET compared_at = compared_at - $1::interval", {time});
    owner.query("UPDATE outbox_private.action SET created_at = created_at - $1::interval", {time});
  }
  // The key that this payload would have had on another day.
  std::string key_on_another_day(const std::string& payload) {
    alice.script("BEGIN");
    const std::string key = key_of(post(payload));
    alice.script("ROLLBACK");
    return stem_of(key) + "/2020-01-01";
  }
  void write_back(const std::string& key, const std::string& ago) {
    owner.query(
        "SELECT outbox_private.write_back(jsonb_build_array(jsonb_build_object('ticket', md5($1), 'key', "
        "$1::text, "
        "'destination', 'posts', 'agent', $3::text, 'generation', 1, 'number', 1, 'delivered', true, "
        "'at_ms', (1000 * extract(epoch FROM now() - $2::interval))::bigint)))",
        {key, ago, alice.text("SELECT session_user")});
  }
};

TEST_F(Submit, TheKeyHoldsAgentDestinationHashAndDay) {
  const Json first = post(R"({"b": "Kim", "a": 1.0})");
  EXPECT_THAT(key_of(first),
              MatchesRegex("by-content/.*alice/posts/[0-9a-f]{32}/20[0-9]{2}-[0-9]{2}-[0-9]{2}"));
  EXPECT_EQ(first["warnings"], Json::array());
  const Json second = post(R"({"a": 1, "b": "Kim"})");
  EXPECT_EQ(second["outcome"], "duplicate");
  EXPECT_EQ(second["key"], first["key"]);
  EXPECT_EQ(second["differs"], Json(false));
  EXPECT_EQ(post(R"({"a": 2, "b": "Kim"})")["outcome"], "queued");
  // Another agent's work is its own, and the lookalike guard's business.
  EXPECT_EQ(submit(bob, "posts", R"({"a": 1, "b": "Kim"})")["flags"].items().at(0)["twin"], first["key"]);
}

// Stored keys hold these hashes. If one changes, work that was sent before an upgrade goes again after it.
TEST_F(Submit, TheHashOfAContentNeverChanges) {
  owner.script(R"(UPDATE outbox_private.destination
      SET shape = jsonb_insert(shape, '{fields, 0}', '{"name": "html", "type": "string"}') WHERE name = 'email')");
  EXPECT_THAT(key_of(post(R"({"tool": "t", "arguments": {"n": 1.50}})")),
              HasSubstr("/4bff8b27ba93a7335a3c1ba438524af6/"));
  EXPECT_THAT(key_of(submit(alice, "email", R"({"to": "Kim <kim@example.com>", "cc": "lee@example.com",
      "subject": "Hi", "text": "a\r\nb", "html": "<img src=\"cid:x@y\">", "headers": {"X-A": "1"}, "attachments": [
      {"filename": "a.png", "content_type": "image/png", "content_id": "x@y", "content_base64": "AAAA"}]})")),
              HasSubstr("/4b6763e9352f1c134a225964536e192e/"));
}

class SubmitMail : public Submit {
 protected:
  SubmitMail() {
    owner.script(
        R"(UPDATE outbox_private.destination SET shape = jsonb_set(shape, '{fields}', shape -> 'fields' ||
        '[{"name": "html", "type": "string"}, {"name": "calendar", "type": "calendar"},
          {"name": "to_header", "type": "addresses"}]') WHERE name = 'email')");
  }
  // The key of a mail with these further members.
  std::string key_with(const std::string& members) {
    return alice.text(
        R"(SELECT outbox.submit('email', '{"to": "kim@example.com", "text": "Hi"}' || $1::jsonb) ->> 'key')",
        {"{" + members + "}"});
  }
  static std::string pictures(const std::string& body, const std::string& first, const std::string& second) {
    return fmt::format(R"("text": "{0}", "html": "{0}", "attachments": [
        {{"filename": "a", "content_id": "{1}", "content_base64": "AAAA"}},
        {{"filename": "b", "content_id": "{2}", "content_base64": "BBBB"}}])",
                       body, first, second);
  }
  static std::string event(const std::string& method, const std::string& uid, const std::string& line) {
    return fmt::format(R"("calendar": "BEGIN:VCALENDAR\nMETHOD:{}\nBEGIN:VEVENT\nUID:{}\n{}\n)"
                       R"(DTSTART:20300112T090000Z\nEND:VEVENT\nEND:VCALENDAR")",
                       method, uid, line);
  }
  using Pairs = std::vector<std::pair<std::string, std::string>>;
};

TEST_F(SubmitMail, MailsThatReadDifferentlyAreNeverDuplicates) {
  for (const auto& [one, other] :
       Pairs{{R"("to": "Ann <home@example.com>")", R"("to": "Bob <home@example.com>")"},
             {R"("to_header": "Team A:;")", R"("to_header": "Team B:;")"},
             {pictures("(cid:a) then (cid:b)", "a", "b"), pictures("(cid:b) then (cid:a)", "a", "b")},
             {pictures("(cid:17)", "a", "b"), pictures("(cid:18)", "a", "b")},
             {event("CANCEL", "a", "SEQUENCE:0"), event("CANCEL", "b", "SEQUENCE:0")},
             {event("REQUEST", "a", "SEQUENCE:10"), event("REQUEST", "b", "SEQUENCE:10")},
             {event("PUBLISH", "a", "STATUS:CANCELLED"), event("PUBLISH", "b", "STATUS:CANCELLED")}}) {
    EXPECT_NE(key_with(one), key_with(other)) << one;
  }
}

TEST_F(SubmitMail, WhatALibraryDrawsAnewMakesNoOtherMail) {
  for (const auto& [one, other] : Pairs{
           {R"("to": ["A <a@example.com>", "b@example.com"])", R"("to": "b@example.com, A <a@example.com>")"},
           {R"("to_header": "G: a@example.com, b@example.com;")",
            R"("to_header": "G: b@example.com, a@example.com;")"},
           {pictures("[cid:a] (cid:b%40x)", "a", "b@x"), pictures("[cid:c] (cid:d%40x)", "c", "d@x")},
           {pictures("(cid:a@[::1])", "a@[::1]", "b"), pictures("(cid:c@[::1])", "c@[::1]", "d")},
           {event("REQUEST", "a", "SEQUENCE:0"), event("REQUEST", "b", "SEQUENCE:0")}}) {
    EXPECT_EQ(key_with(one), key_with(other)) << one;
  }
}

TEST_F(SubmitMail, ANewSenderInTheSettingsMakesNoOtherMail) {
  const auto key_under = [&](const std::string& sender) {
    owner.query(
        R"(UPDATE outbox_private.destination SET shape = shape || jsonb_build_object('sender', $1::text,
        'fields', '[{"name": "to", "type": "addresses"}, {"name": "from", "type": "address"},
                    {"name": "text", "type": "string"}]'::jsonb) WHERE name = 'email')",
        {sender});
    return key_with(R"("from": "old@example.com")");
  };
  EXPECT_EQ(key_under("old@example.com"), key_under("new@example.com"));
}

TEST_F(Submit, AKeyFromTheCallerOrATemplateComesFirstAndEnqueueStillNeedsOne) {
  EXPECT_EQ(alice.json("SELECT outbox.submit('posts', '{}', 'mine')")["key"], "mine");
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('posts', '{}', '')"), StartsWith("OB001 key"));
  EXPECT_EQ(verdict(alice, "SELECT outbox.enqueue(NULL, 'posts', '{}')"), "OB001 key is missing");
  guard(R"({"key_template": "post-{id}"})");
  EXPECT_EQ(post(R"({"id": 7})")["key"], "post-7");
}

TEST_F(Submit, ItRefusesWhomAndWhatEnqueueRefusesButNeverADuplicate) {
  EXPECT_THAT(verdict(rita, "SELECT outbox.submit('posts', '{}')"), StartsWith("42501"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('nowhere', '{}')"), StartsWith("OB002"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('posts', NULL)"), StartsWith("OB001 payload"));
  EXPECT_THAT(verdict(alice, R"(SELECT outbox.submit('email', '{"text": "x"}'))"), StartsWith("OB001"));
  report("a");
  owner.script("UPDATE outbox_private.destination SET removed = true");
  EXPECT_EQ(report("a")["outcome"], "duplicate");
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('posts', '{}')"), StartsWith("OB002"));
  guard(R"({"agents": []})");
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('posts', '{}')"), StartsWith("42501"));
}

TEST_F(Submit, ContentNamesWorkWhileUnfinishedAndForTheWindowAfter) {
  for (const auto& [guards, within, beyond] :
       {std::tuple{R"({"lookalike": {"window_ms": 3600000, "fields": ["x"]}})", "59 minutes", "2 minutes"},
        std::tuple{"{}", "19 hours 59 minutes", "2 minutes"}}) {
    guard(guards);
    const std::string payload = Json::object({{"case", guards}}).dump();
    const std::string key = key_of(post(payload));
    pass("30 days");
    EXPECT_EQ(post(payload)["key"], key);
    force(key, "sent");
    rita.query("SELECT outbox.erase($1)", {key});
    pass(within);
    EXPECT_EQ(post(payload)["key"], key);
    pass(beyond);
    const Json later = post(payload);
    EXPECT_EQ(later["outcome"], "queued");
    EXPECT_EQ(later["state"], "held");
    EXPECT_EQ(post(payload)["key"], later["key"]);
  }
}

TEST_F(Submit, EachRepeatOfOneDayGetsAKeyOfItsOwn) {
  for (int i = 0; i < 12; ++i) {
    const Json receipt = post();
    ASSERT_EQ(receipt["outcome"], "queued") << i;
    force(key_of(receipt), "sent");
    pass("21 hours");
  }
}

TEST_F(Submit, ConcurrentCallersMakeOneAction) {
  Connection twin = database.connect("alice");
  alice.script("BEGIN");
  post();
  auto outcome = start_blocked(twin, "SELECT outbox.submit('posts', '{}') ->> 'outcome'");
  alice.script("COMMIT");
  EXPECT_EQ(outcome.get(), "duplicate");
}

TEST_F(Submit, OfTwoThatMeetAtMidnightNoMoreThanOneGoesEvenWithoutTheGuard) {
  guard("{}");
  const std::string yesterday = key_on_another_day("{}");
  Connection twin = database.connect("alice");
  twin.script("BEGIN");
  twin.query("SELECT outbox.enqueue($1, 'posts', '{}')", {yesterday});
  const std::string today = key_of(post());
  arm();
  twin.script("COMMIT");
  arm();
  EXPECT_EQ(standing(today), "held");
  EXPECT_EQ(standing(yesterday), "needs_approval " + today);
}

TEST_F(Submit, AnOldActionThatIsRequeuedBesideANewOneWaits) {
  guard("{}");
  const std::string old = key_of(post());
  rita.query("SELECT outbox.cancel($1)", {old});
  pass("21 hours");
  const std::string fresh = key_of(post());
  rita.query("SELECT outbox.requeue($1)", {old});
  arm();
  EXPECT_EQ(standing(old), "needs_approval " + fresh);
  EXPECT_EQ(standing(fresh), "held");
}

TEST_F(Submit, TheMatchSurvivesARestoreThatLostTheAction) {
  const std::string recent = key_on_another_day("[1]");
  write_back(recent, "19 hours");
  EXPECT_EQ(standing(recent), "sent");
  EXPECT_EQ(post("[1]")["key"], recent);
  write_back(key_on_another_day("[2]"), "21 hours");
  EXPECT_EQ(post("[2]")["outcome"], "queued");
}

TEST_F(Submit, ARerunThatCameBeforeTheJournalWasWrittenBackWaits) {
  const std::string lost = key_on_another_day("{}");
  const std::string rerun = key_of(post());
  arm();
  write_back(lost, "1 hour");
  owner.query("SELECT outbox_private.quarantine()");
  arm();
  EXPECT_EQ(standing(rerun), "needs_approval " + lost);
}

TEST_F(Submit, ARewordedMailWithoutAKeyWaitsForAPerson) {
  const std::string first = key_of(report("All is well."));
  const Json second =
      submit(alice, "email", R"({"cc": "Kim <KIM@example.com>", "subject": "report", "text": "Fine."})");
  EXPECT_EQ(standing(key_of(second)), "needs_approval " + first);
  EXPECT_THAT(second["flags"].dump(), HasSubstr("the same recipients and subject"));
  EXPECT_EQ(rita.json("SELECT outbox.inspect($1)", {key_of(second)})["twin"]["payload"]["text"],
            "All is well.");
  EXPECT_EQ(submit(alice, "email", mail_to("lee@example.com", "Report", "Fine."))["state"], "held");
  EXPECT_EQ(submit(alice, "email", mail_to("kim@example.com", "Invoice", "Fine."))["state"], "held");
  // A chosen key says that this is other work.
  const Json keyed =
      alice.json("SELECT outbox.submit('email', $1, 'k')", {mail_to("kim@example.com", "Report", "Two")});
  EXPECT_EQ(keyed["state"], "held");
  pass("21 hours");
  EXPECT_EQ(report("The next day.")["state"], "held");
  guard("{}");
  EXPECT_EQ(report("Unguarded.")["state"], "held");
}

TEST_F(Submit, TheEarlierMailMayHaveAKeyOrBeUncommitted) {
  bob.script("BEGIN");
  bob.query("SELECT outbox.enqueue('k', 'email', $1)", {mail_to("kim@example.com", "Report", "One")});
  const std::string key = key_of(report("Two"));
  bob.script("COMMIT");
  arm();
  EXPECT_EQ(standing("k"), "held");
  EXPECT_EQ(standing(key), "needs_approval k");
}

TEST_F(Submit, WhoeverLetsARewordedMailGoIsShownAnotherThatHasGone) {
  const std::string first = key_of(report("One"));
  const std::string second = key_of(report("Two"));
  const std::string third = key_of(report("Three"));
  rita.query("SELECT outbox.cancel($1)", {first});
  rita.query("SELECT outbox.approve($1)", {second});
  EXPECT_EQ(rita.json("SELECT outbox.inspect($1)", {third})["twin"]["key"], second);
  rita.query("SELECT outbox.uncancel($1)", {first});
  EXPECT_EQ(standing(first), "needs_approval " + second);
}

TEST_F(Submit, AMailWithAKeyThatComesBackWaitsIfARewordedOneWasApprovedInItsPlace) {
  for (const std::string verb : {"uncancel", "requeue"}) {
    alice.query("SELECT outbox.enqueue($1, 'email', $2)", {verb, mail_to("kim@example.com", verb, "One")});
    const std::string reworded = key_of(submit(alice, "email", mail_to("kim@example.com", verb, "Two")));
    rita.query("SELECT outbox.cancel($1), outbox.approve($2)", {verb, reworded});
    rita.query(fmt::format("SELECT outbox.{}($1)", verb), {verb});
    EXPECT_EQ(standing(verb), "needs_approval " + reworded);
  }
}

TEST_F(Submit, ErasingAMailLeavesNoHashOfItsRecipients) {
  const std::string key = key_of(report("One"));
  rita.query("SELECT outbox.cancel($1), outbox.erase($1)", {key});
  EXPECT_EQ(owner.text("SELECT count(subject_fingerprint) FROM outbox_private.revision"), "0");
}

TEST_F(Submit, AToolsTemplateBuildsItsKeyAndOtherToolsGoByContent) {
  owner.script(R"(UPDATE outbox_private.destination SET shape = shape || '{"tools": {"keys":
      {"open": "issue-{repo}-{title}", "close": "issue-{repo}-{title}"}}}' WHERE name = 'posts')");
  const auto call = [](const char* tool, const char* body) {
    return fmt::format(R"({{"tool": "{}", "arguments": {{"repo": "r", "title": "t", "body": "{}"}}}})", tool,
                       body);
  };
  EXPECT_EQ(post(call("open", "a"))["key"], "issue-r-t");
  EXPECT_EQ(post(call("open", "b"))["outcome"], "duplicate");
  EXPECT_THAT(key_of(post(call("comment", "a"))), StartsWith("by-content/"));
  EXPECT_THAT(verdict(alice, "SELECT outbox.submit('posts', $1)", {call("close", "a")}), StartsWith("OB005"));
  EXPECT_THAT(verdict(rita, "SELECT outbox.edit('issue-r-t', $1)", {call("close", "a")}),
              StartsWith("OB001 payload.tool must stay"));
  EXPECT_THAT(verdict(alice, R"(SELECT outbox.submit('posts', '{"tool": "open", "arguments": {}}'))"),
              StartsWith("OB001 payload.arguments.repo"));
}

}  // namespace
}  // namespace outbox::test
