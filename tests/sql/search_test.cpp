// A search looks everywhere, a bounded stretch at a time.
#include "fixture.h"
#include "store/reports.h"

namespace outbox::test {
namespace {

class Search : public SqlTest {
 protected:
  struct Found {
    std::string keys;  // each followed by a space
    int calls = 0;
  };

  // Follows `next` to the end, and checks that each short page says how far it came.
  static Found walk(Connection& login, const Json& filter, int page_size = 50) {
    Found found;
    for (store::OptionalText cursor;;) {
      const Json page = store::list(login, filter, page_size, cursor);
      ++found.calls;
      for (const Json& action : page["actions"].items()) found.keys += action["key"].text() + " ";
      const bool stopped_short = !page["next"].is_null() && std::ssize(page["actions"].items()) < page_size;
      EXPECT_EQ(!page["searched_to"].is_null(), stopped_short);
      if (page["next"].is_null()) return found;
      cursor = page["next"].text();
    }
  }
  std::string keys_with(const std::string& text) { return walk(rita, Json::object({{"q", text}})).keys; }

  // `file` is an SQL expression for the content of its one attachment.
  void mail(const std::string& key, const std::string& file = "'Z3JhcGU='") {
    alice.query(R"(
      SELECT outbox.enqueue($1, 'email', jsonb_build_object(
        'to', '["first@example.com", "Zoë Second <second@example.com>"]'::jsonb, 'cc', 'copy@example.com',
        'subject', 'Minutes of ' || $1, 'text', E'Line one\nice to "meet" you',
        'attachments', jsonb_build_array(jsonb_build_object('filename', 'ledger.pdf', 'content_base64', )" +
                    file + "))))",
                {key});
  }
};

TEST_F(Search, FindsEveryRecipientTheSubjectTheBodyAndAFilesName) {
  mail("small");
  mail("large", "repeat('Z3Jh', 400000)");
  for (const char* text :
       {"SECOND@example", "zoë second", "copy@", "minutes of", "to \"meet\"", "ledger.pdf"})
    EXPECT_EQ(keys_with(text), "large small ") << text;
  EXPECT_EQ(keys_with("of large"), "large ");
  for (const char* text : {"Z3Jh", "nice", "content_base64"}) EXPECT_EQ(keys_with(text), "") << text;
  EXPECT_EQ(walk(bob, Json::object({{"q", "copy@"}})).keys, "");
}

TEST_F(Search, FindsTextPastTheSummaryInTheCurrentRevisionOnly) {
  enqueue("k",
          R"({"a": ")" + std::string(500, 'x') + R"(", "note": "say \"when\" C:\\tmp", "total": 12.50})");
  for (const char* text : {"say \"when\"", "C:\\tmp", "12.50", "\"total\": 12"})
    EXPECT_EQ(keys_with(text), "k ") << text;
  rita.script(R"(SELECT outbox.edit('k', '["other words"]'))");
  EXPECT_EQ(keys_with("12.50"), "");
  rita.script("SELECT outbox.cancel('k'); SELECT outbox.erase('k')");
  EXPECT_EQ(keys_with("other words"), "");
}

TEST_F(Search, OneCallReadsOnlySoManyBytesAndSaysSo) {
  mail("needle");
  for (const char* key : {"a", "b", "c"}) mail(key, "repeat('Z3Jh', 1250000)");
  const Json filter = Json::object({{"q", "of needle"}});
  const Found found = walk(rita, filter);
  EXPECT_EQ(found.keys, "needle ");
  EXPECT_EQ(found.calls, 2);
  EXPECT_EQ(rita.json("SELECT outbox.count($1::jsonb)", {filter.dump()})["exact"], false);
  EXPECT_EQ(walk(rita, Json::object({{"q", "minutes"}, {"order", "release"}})).keys, "needle a b c ");
}

TEST_F(Search, GivesEachMatchOnceInEitherOrderWhereverAStretchEnds) {
  alice.script(R"(
    SELECT count(outbox.enqueue('k' || n, 'posts', jsonb_build_array(CASE WHEN n IN (1, 6, 7, 2000, 2001, 2006) THEN 'needle' END)))
    FROM generate_series(1, 2006) n)");
  rita.script("SELECT outbox.cancel('k7')");
  for (const int page_size : {1, 2, 50}) {
    EXPECT_EQ(walk(rita, Json::parse(R"({"q": "needle"})"), page_size).keys, "k2006 k2001 k2000 k7 k6 k1 ");
    EXPECT_EQ(walk(rita, Json::parse(R"({"q": "needle", "agent": "alice"})"), page_size).keys,
              "k2006 k2001 k2000 k7 k6 k1 ");
    EXPECT_EQ(walk(rita, Json::parse(R"({"q": "needle", "order": "release"})"), page_size).keys,
              "k1 k6 k2000 k2001 k2006 ");
  }
}

TEST_F(Search, TheLogFindsAStepByItsKeyAndANoteAsItWasTyped) {
  alice.script("SELECT outbox.begin_step('write')");
  enqueue("k");
  rita.script(R"(SELECT outbox.cancel('k', 'said "no"'))");
  for (const char* filter : {R"({"key": "write"})", R"({"q": "said \"no\""})"})
    EXPECT_EQ(store::log(rita, Json::parse(filter), 50)["events"].items().size(), 1U) << filter;
  EXPECT_EQ(store::log(rita, Json::parse(R"({"key": "none"})"), 50)["events"].items().size(), 0U);
}

}  // namespace
}  // namespace outbox::test
