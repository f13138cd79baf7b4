#include "config_fixture.h"
#include "http/http_sender.h"
#include "smtp/smtp_sender.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class LookupSettings : public ConfigFixture {
 protected:
  Lookup lookup_of(const std::string& settings) const {
    const SenderKind kinds[] = {smtp::kind(), http::kind()};
    os::write_file(
        path(),
        "[destinations.m]\nkind = 'smtp'\nurl = 'smtp://127.0.0.1'\nfrom = 'a@example.com'\n" + settings);
    return load_config(path(), kinds).destinations.front().lookup.value_or(Lookup{});
  }

  std::string refused(const std::string& settings) const {
    return refusal_of([&] { lookup_of(settings); });
  }
};

TEST_F(LookupSettings, AnyKindMayHaveOne) {
  const Lookup plain = lookup_of("lookup = { url = 'http://127.0.0.1/{outbox.id}' }");
  EXPECT_NE(plain.probe, nullptr);
  EXPECT_FALSE(plain.before_send);
  EXPECT_EQ(std::tuple(plain.settle, plain.max_age, plain.give_up_after), std::tuple(1min, 30s, 1h));
  const Lookup set = lookup_of(
      "lookup = { url = 'http://127.0.0.1/', before_send = true, settle = '0s', max_age = '2s', "
      "give_up_after = '3h' }");
  EXPECT_TRUE(set.before_send);
  EXPECT_EQ(std::tuple(set.settle, set.max_age, set.give_up_after), std::tuple(0s, 2s, 3h));
  EXPECT_EQ(lookup_of("retry.give_up_after = '5m'\nlookup.url = 'http://127.0.0.1/'").give_up_after, 5min);
}

TEST_F(LookupSettings, ANoIsTrustedTwiceByDefault) {
  const Lookup plain = lookup_of("lookup.url = 'http://127.0.0.1/'");
  EXPECT_EQ(std::tuple(plain.max_resends, plain.trust_no), std::tuple(2, true));
  const Lookup set = lookup_of("lookup = { url = 'http://127.0.0.1/', max_resends = 0, trust_no = false }");
  EXPECT_EQ(std::tuple(set.max_resends, set.trust_no), std::tuple(0, false));
  EXPECT_THAT(refused("lookup = { url = 'http://127.0.0.1/', max_resends = -1 }"),
              HasSubstr(":5: destinations.m.lookup.max_resends must be"));
}

TEST_F(LookupSettings, OnlyWhatIsAskedAndOfWhomMakesAnotherQuestion) {
  const std::string url = "lookup.url = 'http://127.0.0.1/a'\n";
  const Lookup first = lookup_of(url);
  EXPECT_EQ(lookup_of("hold = '1h'\nlookup.settle = '1h'\n" + url).query.hash(), first.query.hash());
  for (const std::string& other : {url + "lookup.pointer = '/0'", url + "lookup.bearer = 'x'",
                                   std::string("lookup.url = 'http://127.0.0.1/b'")}) {
    EXPECT_NE(lookup_of(other).query.hash(), first.query.hash()) << other;
    EXPECT_EQ(lookup_of(other).receiver.hash(), first.receiver.hash()) << other;
  }
  const Lookup other_account = lookup_of("username = 'kim'\npassword = 'x'\n" + url);
  EXPECT_NE(other_account.receiver.hash(), first.receiver.hash());
  EXPECT_NE(other_account.query.hash(), first.query.hash());
}

TEST_F(LookupSettings, MistakesAreNamedWithTheirLine) {
  EXPECT_THAT(refused("lookup = { pointer = '/0' }"),
              HasSubstr(":5: destinations.m.lookup must say whom to ask"));
  EXPECT_THAT(refused("lookup = { ur = 'http://127.0.0.1/' }"), HasSubstr(R"(did you mean "url"?)"));
  EXPECT_THAT(refused("lookup = { url = 'http://127.0.0.1/', setle = '1s' }"),
              HasSubstr(R"(did you mean "settle"?)"));
  EXPECT_THAT(refused("lookup = true"), HasSubstr("must be a table"));
}

}  // namespace
}  // namespace outbox::test
