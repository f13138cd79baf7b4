// Logging in with an access token.
#include "core/error.h"
#include "smtp_support.h"
#include "support/aiosmtpd.h"
#include "support/certificates.h"

namespace outbox::test {
namespace {

Json::Object token_login(Json::Array tokens) {
  return {
      {"auth", "xoauth2"}, {"username", "acme"}, {"password", Json::object({{"values", std::move(tokens)}})}};
}

TEST(SmtpXoauth2, ARefusedTokenIsBlankedAndReadAgain) {
  MailServer server({.extensions = {"AUTH PLAIN XOAUTH2 OAUTHBEARER"}});
  server.next("AUTH", {"535 Expired: stale-token"});
  const auto sender = mail_sender(server.url(), token_login({"stale-token", "fresh-token"}));
  EXPECT_THAT(send_mail(*sender), EndsAs(Fact::destination_down, "535 Expired: [secret]"));
  EXPECT_THAT(send_mail(*sender), mail_delivered());
  EXPECT_THAT(server.heard("AUTH"), testing::ElementsAre("acme:stale-token", "acme:fresh-token"));
  EXPECT_THAT(server.heard("AUTH", &sandbox::SmtpStep::line), testing::Each("AUTH XOAUTH2"));
}

TEST(SmtpXoauth2, ATokenIsNeverOfferedAsAPassword) {
  MailServer server;
  EXPECT_THAT(send_mail(*mail_sender(server.url(), token_login({"token"}))),
              EndsAs(Fact::destination_down, "no login by XOAUTH2"));
  EXPECT_THAT(server.heard("AUTH"), testing::IsEmpty());
}

TEST(SmtpXoauth2, ARefusalByChallengeCountsToo) {
  const Certificates certificates;
  const Aiosmtpd server({.certificate_file = certificates.certificate_file(),
                         .key_file = certificates.key_file(),
                         .mechanism = "XOAUTH2"});
  Json::Object settings = token_login({"stale-token", Aiosmtpd::kPassword});
  settings.insert(settings.end(), {{"tls", "required"}, {"ca_file", certificates.ca_file()}});
  const auto sender = mail_sender(server.url(), settings);
  EXPECT_THAT(send_mail(*sender),
              EndsAs(Fact::destination_down, R"(refused the login: 334 {"status":"401")"));
  EXPECT_THAT(send_mail(*sender), mail_delivered());
  EXPECT_THAT(server.mails(), testing::SizeIs(1));
}

TEST(SmtpXoauth2, NeedsAUsername) {
  EXPECT_THAT(
      [] {
        mail_sender("smtp://127.0.0.1", {{"auth", "xoauth2"}});
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("auth needs username")));
}

}  // namespace
}  // namespace outbox::test
