// The log's hash chain: what the real dispatcher writes, and what `outbox log --verify` finds in it.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "core/text.h"
#include "engine/chain_folder.h"
#include "fixture.h"
#include "store/chain.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class LogChain : public EngineTest {
 protected:
  os::ProcessResult run_verify(std::vector<std::string> more, const std::string& login = "rita") {
    more.insert(more.begin(), {"log", "--verify", "--database", database().url(login)});
    return run_outbox(more);
  }

  // With the state folder.
  Json verify(std::vector<std::string> more = {}, const std::string& login = "rita") {
    more.insert(more.end(), {"--json", "--config", config_path()});
    const auto result = run_verify(more, login);
    Json report = Json::parse(result.out);
    EXPECT_EQ(result.status, report["ok"] == Json(true) ? 0 : 1) << result.err;
    return report;
  }

  // "ok", or each problem and each head that wasn't found.
  std::string findings(const std::vector<std::string>& more = {}, const std::string& login = "rita") {
    const Json report = verify(more, login);
    std::vector<std::string> found;
    for (const Json& problem : report["problems"].items()) {
      found.push_back(problem["kind"].text() + " " +
                      problem[problem["event"].is_null() ? "link" : "event"].text());
    }
    for (const Json& head : report["outside_heads"].items()) {
      if (head["verdict"] == "missing") found.push_back("missing " + head["head"].text());
    }
    return report["ok"] == Json(true) ? "ok" : join(found, ", ");
  }

  std::string head() {
    return sql(
        "SELECT outbox_private.head_text(l) FROM outbox_private.chain_link l ORDER BY number DESC LIMIT 1");
  }

  // Until every committed event is chained, and the head is in the state folder.
  void await_chain() {
    ASSERT_TRUE(
        gives("SELECT count(*) FROM outbox_private.events_in(outbox_private.unchained_ids(), 1)", "0"));
    ASSERT_TRUE(eventually([&] {
      const auto latest = engine::ChainFolder(state_dir()).read().latest;
      return latest.contains(outbox_id()) && latest.at(outbox_id()).text() == head();
    }));
  }

  std::string outbox_id() { return sql("SELECT outbox_id FROM outbox_private.control"); }

  std::string id_of(const std::string& key, const std::string& type) {
    return sql("SELECT max(id) FROM outbox.events WHERE key = $1 AND type = $2", {key, type});
  }

  void cancel_with_note(const std::string& key) {
    enqueue(key, "api", {}, ", not_before => '2999-01-01'");
    sql("SELECT outbox.cancel($1, note => 'Zoë has moved')", {key});
  }

  // Two links or more, a rolled-back id `hole`, and a stopped dispatcher.
  void make_history() {
    const auto daemon = start_with();
    cancel_with_note("first");
    await_chain();
    hole = sql("SELECT nextval(pg_get_serial_sequence('outbox_private.event', 'id'))");
    cancel_with_note("second");
    ASSERT_TRUE(gives("SELECT outbox_private.unchained_ids() @> " + hole + "::bigint", "f"));
    await_chain();
  }

  // What an owner would do to hide a change: computes every link anew.
  void rewrite_chain() {
    store::Connection owner = database().connect();
    chain::Head previous;
    for (chain::Link link : store::read_links_after(owner, 0)) {
      link.entries = store::hash_events(owner, link.ids);
      previous = chain::head_after(previous, link.ids, link.entries);
      owner.query(
          "UPDATE outbox_private.chain_link SET hash = decode($2, 'hex'), entries = decode($3, 'hex') WHERE "
          "number = $1",
          {std::to_string(link.head.number), previous.hash, link.entries});
    }
  }

  std::string hole;
};

TEST_F(LogChain, NamesEachKindOfChange) {
  make_history();
  const std::string queued = id_of("first", "queued");
  const std::string noted = id_of("first", "cancelled");
  const std::string last = id_of("second", "cancelled");
  const auto update = [](const std::string& id, const std::string& change) {
    return fmt::format("UPDATE outbox_private.event SET {} WHERE id = {}", change, id);
  };
  const auto insert = [](const std::string& id) {
    return fmt::format(
        "INSERT INTO outbox_private.event (id, type, actor) OVERRIDING SYSTEM VALUE VALUES ({}, 'resumed', "
        "'rita')",
        id);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {update(queued, "at = at + '1 microsecond'"), "changed " + queued},
      {update(queued, "at = 'infinity'"), "changed " + queued},
      {update(queued, "action_id = action_id + 1"), "changed " + queued},
      {update(queued, "key = 'second'"), "changed " + queued},
      {update(queued, "type = 'approved'"), "changed " + queued},
      {update(queued, "actor = 'bob'"), "changed " + queued},
      {update(queued, "run = ''"), "changed " + queued},
      {update(queued, "detail = '[1e400]'"), "changed " + queued},
      {update(queued, R"(detail = detail || '{"note": "added"}')"), "changed " + queued},
      {update(noted, R"(detail = detail || '{"note": "Zoe has moved"}')"), "changed " + noted},
      {update(noted, "detail = detail - 'note', salt = NULL"), "blanked " + noted},
      {"DELETE FROM outbox_private.event WHERE id = " + queued, "removed " + queued},
      {"DELETE FROM outbox_private.event WHERE id = " + last, "removed " + last},
      {insert(hole), "inserted " + hole},
      {insert("-1"), "inserted -1"},
      {update(last, "actor = 'bob'") + ";" + update(queued, "actor = 'bob'"),
       fmt::format("changed {}, changed {}", queued, last)},
      {"UPDATE outbox_private.chain_link SET ids = ids + '{[900,901)}' WHERE number = 1", "link_changed 1"},
      {"DELETE FROM outbox_private.chain_link WHERE number = 1", "link_removed 1"},
      {"DELETE FROM outbox_private.chain_link WHERE number > 1", "missing " + head()},
      {"DELETE FROM outbox_private.chain_link", "missing " + head()},
      {"UPDATE outbox_private.event SET xid = '3'", "ok"},
  };
  store::Connection owner = database().connect();
  owner.script(
      "CREATE TEMP TABLE events AS TABLE outbox_private.event; CREATE TEMP TABLE links AS TABLE "
      "outbox_private.chain_link");
  for (const auto& [tampering, expected] : cases) {
    owner.script(tampering);
    EXPECT_EQ(findings(), expected) << tampering;
    owner.script(R"(TRUNCATE outbox_private.event, outbox_private.chain_link;
                    INSERT INTO outbox_private.event OVERRIDING SYSTEM VALUE TABLE events;
                    INSERT INTO outbox_private.chain_link TABLE links)");
  }
  owner.script(update(queued, R"(actor = E'\e[2J')"));
  const auto printed = run_verify({});
  EXPECT_EQ(printed.status, 1);
  EXPECT_THAT(printed.out, testing::StartsWith("Event " + queued + " was changed."));
  EXPECT_THAT(printed.out, testing::Not(HasSubstr("\x1b")));
}

TEST_F(LogChain, IsForReviewersAndTheOwnerNeedsNoView) {
  make_history();
  for (const char* login : {"alice", "dispatcher", "nobody"}) {
    const auto refused = run_verify({}, login);
    EXPECT_EQ(refused.status, 1) << login;
    EXPECT_EQ(refused.out, "") << login;
  }
  EXPECT_EQ(run_verify({"--head", "7"}).status, 2);
  EXPECT_EQ(run_verify({"--follow"}).status, 2);

  sql("ALTER DATABASE " + database().name() + " SET timezone = 'Asia/Kathmandu'");
  sql("ALTER DATABASE " + database().name() + " SET datestyle = 'German'");
  sql("ALTER DATABASE " + database().name() + " SET bytea_output = 'escape'");
  EXPECT_EQ(findings(), "ok");

  database().connect().script(R"(
    CREATE TABLE public.untouched AS TABLE outbox.chain_events; DROP VIEW outbox.chain_events;
    CREATE VIEW outbox.chain_events AS TABLE public.untouched;
    UPDATE outbox_private.event SET actor = 'bob' WHERE id = 1)");
  EXPECT_EQ(findings({}, "owner"), "changed 1");

  // No change to the tables makes the verifier fall back on the views.
  sql("ALTER TABLE outbox_private.lost_head RENAME TO hidden");
  EXPECT_THAT(run_verify({}, "owner").err, HasSubstr("is gone or replaced"));
  sql("CREATE VIEW outbox_private.lost_head AS TABLE outbox_private.hidden");
  EXPECT_THAT(run_verify({}, "owner").err, HasSubstr("is gone or replaced"));
}

TEST_F(LogChain, AnErrorWhileReadingEventsStopsNoSending) {
  const auto daemon = start_with();
  sql(R"(CREATE OR REPLACE FUNCTION outbox_private.events_to_chain(ids int8multirange)
         RETURNS SETOF outbox_private.event LANGUAGE plpgsql AS $$ BEGIN RAISE 'out of luck'; END $$)");
  cancel_with_note("unchained");
  ASSERT_TRUE(daemon->wait_for_output("chaining the log is held up for a minute: out of luck"));
  flush();
}

TEST_F(LogChain, AnEventWithoutAnIdIsFound) {
  make_history();
  database().connect().script(R"(
    ALTER TABLE outbox_private.event ALTER id DROP IDENTITY, DROP CONSTRAINT event_pkey;
    ALTER TABLE outbox_private.event ALTER id DROP NOT NULL;
    INSERT INTO outbox_private.event (type, actor) VALUES ('resumed', 'rita'))");
  EXPECT_EQ(findings(), "inserted 0");
}

TEST_F(LogChain, CheckNamesWhatKeepsTheHeadFromItsFolder) {
  make_history();
  const auto check = [&] {
    return run_outbox({"check", "--config", config_path(), "--database", database().url()}).out;
  };
  const std::string folder = state_dir() + "/chain";
  os::write_file(folder + "/head-" + outbox_id(), "");
  EXPECT_THAT(check(), HasSubstr(outbox_id() + " names no head"));
  std::filesystem::remove_all(folder);
  os::write_file(folder, "a file where the folder belongs");
  EXPECT_THAT(check(), HasSubstr(folder + " is not a folder"));
}

TEST_F(LogChain, ARewrittenChainShowsAgainstOutsideHeadsAndIsNotForgotten) {
  make_history();
  const std::string held = head();
  sql("UPDATE outbox_private.event SET actor = 'bob' WHERE key = 'first'");
  rewrite_chain();
  const auto blind = run_verify({});
  EXPECT_EQ(blind.status, 0);
  EXPECT_THAT(blind.out, HasSubstr("a rewritten chain would pass"));
  EXPECT_THAT(blind.out, HasSubstr("through views"));
  EXPECT_EQ(run_verify({"--head", held}).status, 1);
  EXPECT_EQ(findings(), "missing " + held);

  auto daemon = start("doesn't follow from this dispatcher's head " + held);
  flush();
  await_chain();
  daemon.reset();
  sql("DELETE FROM outbox_private.lost_head");
  EXPECT_EQ(findings(), "missing " + held);
  daemon = start();
  ASSERT_TRUE(gives("SELECT outbox.metrics() -> 'chain_broken'", "1"));
  EXPECT_EQ(run_verify({}).status, 1);
  for (const char* command : {"status", "check"}) {
    EXPECT_THAT(run_outbox({command, "--config", config_path(), "--database", database().url()}).out,
                HasSubstr("lacks a head that a dispatcher held"));
  }
}

TEST_F(LogChain, AnotherOutboxIdHidesNoHead) {
  make_history();
  const std::string held = head();
  const std::string first_id = outbox_id();
  sql("DELETE FROM outbox_private.chain_link");
  sql("UPDATE outbox_private.control SET outbox_id = gen_random_uuid()");
  const auto daemon = start();
  await_chain();
  EXPECT_EQ(verify()["unchained"], 0);
  EXPECT_EQ(findings(), "missing " + held);

  // Nor does the first id, when the running dispatcher is told it as the chain's.
  sql(sql("SELECT replace(pg_get_functiondef('outbox_private.chain_state'::regproc), 'c.outbox_id', $1)",
          {"'" + first_id + "'::uuid"}));
  cancel_with_note("third");
  await_chain();
  EXPECT_EQ(findings(), "missing " + held);
}

TEST_F(LogChain, ErasingBlanksNotesWithTheirSaltsAndStillVerifies) {
  make_history();
  EXPECT_EQ(sql("SELECT count(DISTINCT salt) FROM outbox_private.event"), "2");
  EXPECT_THAT(sql("SELECT outbox.log() || outbox.inspect('first')"), testing::Not(HasSubstr("salt")));
  sql("SELECT outbox.erase('first')");
  Json report = verify();
  EXPECT_EQ(report["ok"], true);
  EXPECT_EQ(report["blanked_unchained"], 1);
  EXPECT_EQ(report["unchained"], 1);

  // This erasure is open while its note is chained.
  cancel_with_note("raced");
  store::Connection eraser = database().connect("rita");
  eraser.script("BEGIN; SELECT outbox.erase('raced')");
  auto daemon = start();
  await_chain();
  eraser.script("COMMIT");

  daemon.reset();
  daemon = start_with("retain = \"1s\"");
  ASSERT_TRUE(gives("SELECT detail ->> 'cause' FROM outbox.events WHERE key = 'second' AND type = 'erased'",
                    "retain"));
  await_chain();
  report = verify();
  EXPECT_EQ(report["ok"], true);
  EXPECT_EQ(report["blanked"], 3);
  EXPECT_EQ(sql("SELECT count(*) FROM outbox_private.event WHERE salt IS NOT NULL OR detail ? 'note'"), "0");

  const std::string erasure = id_of("first", "erased");
  sql("DELETE FROM outbox_private.event WHERE id = $1", {erasure});
  EXPECT_EQ(findings(), fmt::format("blanked {}, removed {}", id_of("first", "cancelled"), erasure));
}

TEST_F(LogChain, ANoteAfterAnErasureNeedsAnErasureOfItsOwn) {
  respond = [](const std::string&, int) { return sandbox::HttpReply{.status = 422}; };
  const auto daemon = start_with();
  enqueue("k", "api");
  ASSERT_TRUE(reaches("k", "failed"));
  sql("SELECT outbox.erase('k')");
  sql("SELECT outbox.cancel('k', note => 'Zoë again')");
  await_chain();
  const std::string noted = id_of("k", "cancelled");
  const std::string salt = sql("SELECT salt FROM outbox_private.event WHERE id = $1", {noted});
  const std::string detail = sql("SELECT detail FROM outbox_private.event WHERE id = $1", {noted});
  sql("UPDATE outbox_private.event SET detail = detail - 'note' WHERE id = $1", {noted});
  EXPECT_EQ(findings(), "blanked " + noted);
  sql("UPDATE outbox_private.event SET detail = $2, salt = $3 WHERE id = $1", {noted, detail, salt});
  sql("SELECT outbox.erase('k')");
  EXPECT_EQ(findings(), "ok");
}

TEST_F(LogChain, GoesOnPastAnOpenAndAPreparedTransactionAndChainsThemOnceTheyCommit) {
  const os::TempDir folder;
  sandbox::Postgres server(folder.path(), {{"fsync", "off"}, {"max_prepared_transactions", "1"}});
  configure(http_toml("api"));
  const auto arguments = [&](std::vector<std::string> words) {
    words.insert(words.end(), {"--config", config_path(), "--database", server.url()});
    return words;
  };
  const auto chained_to = [&](int unchained) {
    Json report;
    const bool reached = eventually([&] {
      report = Json::parse(run_outbox(arguments({"log", "--verify", "--json"})).out);
      return report["unchained"] == unchained;
    });
    return reached && report["ok"] == Json(true) ? report["chained"].integer() : -1;
  };
  ASSERT_EQ(run_outbox(arguments({"migrate"})).status, 0);
  const auto begin_step = [](const std::string& key) { return "SELECT outbox.begin_step('" + key + "');"; };
  store::Connection(server.url()).script("BEGIN;" + begin_step("prepared") + "PREPARE TRANSACTION 'p'");
  store::Connection late(server.url());
  late.script("BEGIN;" + begin_step("late"));
  Daemon daemon(arguments({"run"}));
  ASSERT_TRUE(daemon.wait_for_output("active"));
  const std::int64_t before = chained_to(0);
  ASSERT_GT(before, 0);
  late.script("COMMIT");
  EXPECT_EQ(chained_to(0), before + 1);

  // The head in the folder must survive this, and the prepared transaction does.
  server.crash();
  server.start();
  store::Connection again(server.url());
  again.script("COMMIT PREPARED 'p'");
  ASSERT_TRUE(eventually(
      [&] { return again.text("SELECT count(*) FROM outbox.events WHERE type = 'took_over'") == "2"; }));
  EXPECT_EQ(chained_to(0), before + 3);
}

TEST_F(LogChain, ADispatcherFollowsAnothersLinksAndSaysWhenItHasNoHead) {
  make_history();
  const std::string own_folder = file("own-state");
  const std::string held = head();
  std::filesystem::rename(state_dir(), own_folder);
  auto daemon = start("taken on trust: " + held);
  await_chain();
  daemon->signal(SIGTERM);
  daemon->wait();
  EXPECT_THAT(daemon->output(), HasSubstr("the head of the log's chain is " + head()));

  std::filesystem::remove_all(state_dir());
  std::filesystem::rename(own_folder, state_dir());
  daemon = start();
  await_chain();
  EXPECT_EQ(findings({"--head", held}), "ok");
  EXPECT_EQ(sql("SELECT string_agg(type || ' ' || (detail ->> 'head'), ', ') FROM outbox.events WHERE type "
                "LIKE 'head%'"),
            "head_adopted " + held);
}

TEST_F(LogChain, ARestoreLacksTheHeadUntilAnOperatorAcceptsThat) {
  make_history();
  const std::string at_backup = head();
  ASSERT_EQ(run_tool("pg_dump", database(), {"--format=custom", "--file"}).err, "");
  auto daemon = start();
  await_chain();
  const std::string lost = head();
  daemon.reset();
  ASSERT_EQ(run_tool("pg_restore", database(), {"--clean", "--if-exists"}).err, "");
  daemon = start();
  ASSERT_TRUE(gives("SELECT head FROM outbox.lost_heads", lost));
  await_chain();
  EXPECT_EQ(findings({"--head", at_backup}), "missing " + lost);
  EXPECT_EQ(verify()["restore"]["event"].text(), sql("SELECT id FROM outbox.events WHERE type = 'paused'"));

  EXPECT_EQ(run_verify({"--config", config_path(), "--accept", head()}).status, 2);
  EXPECT_EQ(engine::ChainFolder(state_dir()).read().accepted.size(), 0U);
  EXPECT_EQ(findings({"--accept", lost}), "ok");
  ASSERT_TRUE(gives("SELECT detail ->> 'head' FROM outbox.events WHERE type = 'head_accepted'", lost));
  EXPECT_EQ(sql("SELECT outbox.status() ->> 'chain_problem'"), "");
  EXPECT_THAT(run_verify({"--config", config_path()}).out, HasSubstr("lacks the head " + lost));
  EXPECT_EQ(run_verify({}).status, 0);
}

TEST_F(LogChain, TakesInTheEventsOfTheFirstReleaseInSeveralBatches) {
  sql("DROP SCHEMA outbox, outbox_private CASCADE");
  database().connect().script(os::read_file(source_path("tests/upgrade/schema-1/dump.sql"), 16U << 20U));
  sql("SELECT outbox.cancel('held', note => 'Zoë has moved')");
  sql("INSERT INTO outbox_private.event (type, actor) SELECT 'resumed', 'rita' FROM generate_series(1, "
      "6000)");
  const auto daemon = start_with();
  await_chain();
  EXPECT_EQ(
      sql("SELECT bool_and(salt IS NOT NULL) FROM outbox_private.event WHERE detail ?| '{note, flags}'"),
      "t");
  sql("SELECT outbox.erase('held')");
  await_chain();
  const Json report = verify();
  EXPECT_EQ(report["ok"], true);
  EXPECT_GT(report["chained"].integer(), 6000);
  EXPECT_EQ(report["blanked"], 1);
}

}  // namespace
}  // namespace outbox::test
