#include "store/tokens.h"

#include "fixture.h"

namespace outbox::test {
namespace {

class Tokens : public SqlTest {
 protected:
  // The statement's value or SQLSTATE, in a transaction that acts for the secret's owner.
  static std::string acting(Connection& login, const std::string& secret, const std::string& sql) {
    std::string answer;
    try {
      login.transaction([&] {
        store::act_as(login, secret);
        answer = login.text(sql);
      });
    } catch (const store::SqlError& error) {
      answer = error.sqlstate();
    }
    return answer;
  }

  Connection web = database.connect("web");
  std::string agent = store::create_token(owner, "billing", "agent");
  std::string reviewer = store::create_token(owner, "kim", "reviewer");
  const std::string count = "SELECT count(*) FROM outbox.actions";
};

TEST_F(Tokens, GiveTheirOwnersNameAndRoleForOneTransaction) {
  enqueue("other");
  EXPECT_EQ(acting(web, agent, "SELECT outbox.enqueue('k', 'posts', '{}') ->> 'outcome'"), "queued");
  EXPECT_EQ(acting(web, agent, count), "1");
  EXPECT_EQ(acting(web, agent, "SELECT outbox.approve('k')"), "42501");
  EXPECT_EQ(acting(web, reviewer, "SELECT outbox.enqueue('j', 'posts', '{}')"), "42501");
  EXPECT_EQ(acting(web, reviewer, "SELECT outbox.cancel('k') ->> 'state'"), "cancelled");
  EXPECT_EQ(owner.text("SELECT string_agg(actor, ' ' ORDER BY id) FROM outbox.events WHERE key = 'k'"),
            "billing kim");
  EXPECT_THAT(verdict(web, count), StartsWith("42501"));
  EXPECT_EQ(acting(web, store::create_token(owner, "alice", "agent"), "SELECT key FROM outbox.actions"),
            "other");
}

TEST_F(Tokens, LimitEvenTheSchemasOwner) {
  enqueue("k");
  EXPECT_EQ(acting(owner, agent, count), "0");
  EXPECT_EQ(acting(owner, agent, "SELECT outbox.approve('k')"), "42501");
  EXPECT_EQ(acting(owner, reviewer, "SELECT outbox.create_token('more', 'reviewer')"), "42501");
  EXPECT_EQ(acting(owner, "", count), "28000");
}

TEST_F(Tokens, AreOnlyForTheWebLoginAndOnlyBySecret) {
  EXPECT_EQ(acting(alice, reviewer, count), "42501");
  alice.query("SELECT set_config('outbox.secret', $1, false)", {reviewer});
  EXPECT_THAT(verdict(alice, "SELECT outbox.list()"), StartsWith("42501"));
  const std::string hash = owner.text("SELECT hash FROM outbox_private.token WHERE name = 'kim'");
  for (const std::string& value : {std::string("kim"), hash, hash.substr(2)}) {
    web.query("SELECT set_config('outbox.secret', $1, false)", {value});
    EXPECT_THAT(verdict(web, "SELECT outbox.pause()"), StartsWith("28000"));
  }
  for (const char* sql : {"SELECT outbox.create_token('x', 'agent')", "SELECT outbox.revoke_token('kim')"}) {
    EXPECT_THAT(verdict(rita, sql), StartsWith("42501"));
    EXPECT_THAT(verdict(web, sql), StartsWith("42501"));
  }
}

TEST_F(Tokens, RevokingStopsSessionsAndOpenTransactions) {
  const std::string session = store::open_session(web, reviewer);
  web.script("BEGIN");
  EXPECT_EQ(store::act_as(web, session), Json::object({{"name", "kim"}, {"role", "reviewer"}}));
  store::revoke_token(owner, "kim");
  EXPECT_THAT(verdict(web, "SELECT outbox.pause()"), StartsWith("28000"));
  web.script("ROLLBACK");
  store::create_token(owner, "kim", "reviewer");
  EXPECT_EQ(acting(web, session, count), "28000");
  EXPECT_EQ(acting(web, reviewer, count), "28000");
}

TEST_F(Tokens, SessionsCloseExpireAndCannotRenewThemselves) {
  const std::string closed = store::open_session(web, reviewer);
  const std::string open = store::open_session(web, reviewer);
  EXPECT_THAT(verdict(web, "SELECT outbox.open_session($1)", {open}), StartsWith("28000"));
  store::close_session(web, closed);
  EXPECT_EQ(acting(web, closed, count), "28000");
  EXPECT_EQ(acting(web, open, count), "0");
  owner.script("UPDATE outbox_private.session SET expires_at = now()");
  EXPECT_EQ(acting(web, open, count), "28000");
}

}  // namespace
}  // namespace outbox::test
