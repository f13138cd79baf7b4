// The links in digests, as the web server's login uses them.
#include <filesystem>

#include "notice_fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class Links : public NoticeTest {
 protected:
  void set_up_links(const std::string& links) {
    set_up(http_toml("slow", "hold = \"1h\"") + http_toml("two", "hold = \"2h\"\napprovals = 2") +
               http_toml("secret", "hold = \"3h\"\nreviewers = [\"rita\"]"),
           "every = \"10ms\"\nlinks = \"" + links + "\"");
  }
  std::string secret_in(int number) {
    return digest(number)["url"].text().substr(std::string_view("https://outbox.example.com/l/").size(), 40);
  }
  std::string decide(const std::string& secret, int place, const std::string& verb, const std::string& etag) {
    return web.tries("link_decide($1, $2, $3, $4, 'by phone')", {secret, std::to_string(place), verb, etag});
  }

  Reviewer web{database(), "web"};
};

TEST_F(Links, ALinkStopsItsActionAsItWasShownAndTheLogSaysSo) {
  set_up_links("stop");
  enqueue("k", "slow");
  const auto daemon = start();
  const std::string secret = secret_in(1);
  EXPECT_THAT(digest(1)["text"].text(), HasSubstr("https://outbox.example.com/l/" + secret + "/1"));
  const Json shown = web.call("link_show($1, 1)", {secret});
  EXPECT_EQ(shown["verbs"].dump(), R"(["cancel","hold","send_back"])");
  const std::string etag = shown["action"]["etag"].text();
  EXPECT_EQ(decide(secret, 1, "approve", etag), "42501");
  EXPECT_EQ(decide(secret, 1, "cancel", ""), "OB001");
  rita.call(R"(edit('k', '{"text": "new"}'))");
  EXPECT_EQ(decide(secret, 1, "cancel", etag), "OB004");
  EXPECT_EQ(decide(secret, 1, "cancel", rita.etag("k")), "ok");
  EXPECT_EQ(sql("SELECT actor || ' ' || (detail ->> 'note') FROM outbox.events WHERE type = 'cancelled'"),
            "(link) by phone");
  EXPECT_EQ(web.tries("act_as($1)", {secret}), "28000");
  EXPECT_EQ(web.tries("inspect('k')"), "42501");
}

TEST_F(Links, ItCoversOnlyWhatItsDigestCountedAndIsNoOneOfTwoApprovals) {
  set_up_links("all");
  for (const char* name : {"slow", "two", "secret"}) enqueue(name, name);
  auto daemon = start();
  const std::string secret = secret_in(1);
  enqueue("later", "slow");
  EXPECT_NE(secret_in(2), secret);
  EXPECT_EQ(web.call("link_list($1)", {secret})["actions"].items().size(), 2);
  EXPECT_EQ(web.tries("link_show($1, 3)", {secret}), "OB002");
  EXPECT_EQ(decide(secret, 3, "cancel", rita.etag("secret")), "OB002");
  EXPECT_EQ(web.tries("link_show($1, 4)", {secret}), "OB002");
  EXPECT_EQ(decide(secret, 2, "approve", rita.etag("two")), "OB003");
  EXPECT_EQ(decide(secret, 1, "approve", rita.etag("slow")), "ok");
  EXPECT_TRUE(reaches("slow", "sent"));

  EXPECT_EQ(web.tries("link_list($1)", {std::string(40, '0')}), "OB002");
  sql("UPDATE outbox_private.link SET expires_at = now() WHERE hash = outbox_private.secret_hash($1)",
      {secret});
  EXPECT_EQ(web.tries("link_list($1)", {secret}), "OB002");
  EXPECT_EQ(web.tries("link_list($1)", {secret_in(2)}), "ok");
  daemon.reset();
  set_up_links("none");
  daemon = start();
  EXPECT_EQ(web.tries("link_list($1)", {secret_in(2)}), "OB002");
}

TEST_F(Links, TheSecretIsStoredNowhereThoughTheReceiverEchoesIt) {
  set_up_links("stop");
  enqueue("k", "slow", std::nullopt, ", reason => 'https://evil.example/link- {{url}}'");
  const auto daemon = start();
  const std::string part = secret_in(1).substr(8, 16);
  ASSERT_TRUE(gives("SELECT count(*) FROM outbox.events WHERE type = 'notified'", "1"));
  EXPECT_THAT(digest(1)["text"].text(), HasSubstr("Why: https://evil.example/link- {{url}}\n"));

  ASSERT_EQ(run_tool("pg_dump", database(), {"--file"}).status, 0);
  std::string kept = os::read_file(file("dump"), 16U << 20U) + daemon->output();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(state_dir())) {
    if (entry.is_regular_file()) kept += os::read_file(entry.path(), 64U << 20U);
  }
  EXPECT_NE(kept.find("/l/[secret]/1"), std::string::npos);
  EXPECT_EQ(kept.find(part), std::string::npos);
}

TEST_F(Links, NorIsAnEarlierDispatchersThatALookupEchoes) {
  std::atomic<bool> answering = false;
  const sandbox::HttpReceiver archive([&](const sandbox::HttpRequest&) {
    return answering ? sandbox::HttpReply{.body = arrivals.contents("digest").at(0)}
                     : sandbox::HttpReply{.status = 500};
  });
  digest_settings = "lookup = { url = \"" + archive.url() + "/{outbox.id}\", settle = \"0s\" }";
  digest_status = 502;
  set_up_links("stop");
  enqueue("k", "slow");
  auto daemon = start();
  const std::string secret = secret_in(1);
  ASSERT_TRUE(gives("SELECT state FROM outbox.actions WHERE agent = '(outbox)'", "retrying"));
  daemon.reset();
  answering = true;
  daemon = start();
  ASSERT_TRUE(gives("SELECT settled_by FROM outbox.actions WHERE agent = '(outbox)'", "lookup"));
  EXPECT_EQ(sql("SELECT outbox.inspect(key) FROM outbox.actions WHERE agent = '(outbox)'").find(secret),
            std::string::npos);
}

TEST_F(Links, ReviewersThatAreNamedLaterEndThemAndHideTheirDigest) {
  const auto digests_seen = [&] {
    return rita.connection().text("SELECT count(*) FROM outbox.actions WHERE agent = '(outbox)'");
  };
  set_up_links("stop");
  enqueue("k", "slow");
  auto daemon = start();
  const std::string secret = secret_in(1);
  EXPECT_EQ(digests_seen(), "1");
  daemon.reset();
  set_up(http_toml("slow", "hold = \"1h\"\nreviewers = [\"kim\"]"), "links = \"stop\"");
  daemon = start();
  EXPECT_EQ(web.tries("link_show($1, 1)", {secret}), "OB002");
  EXPECT_EQ(digests_seen(), "0");
}

}  // namespace
}  // namespace outbox::test
