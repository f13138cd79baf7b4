// The settings of reviewers, notices and hooks.
#include "config_fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ReviewSettings : public ConfigFixture {
 protected:
  static constexpr const char* kNotify =
      "[notify]\ndestination = 'posts'\npayload = { text = '{{details}}' }\n";
};

TEST_F(ReviewSettings, AWindowThatNobodyCouldStartIsRefused) {
  const std::string told = with_destination("window_starts = 'notified'");
  for (const std::string& config : {told, told + kNotify}) {
    EXPECT_THAT(refusal(config),
                StartsWith(R"(outbox.toml:4: destinations.posts.window_starts is "notified", but nobody)"));
  }
  EXPECT_THAT(refusal(told + "[notify]\ndestination = 'posts'\npayload = { text = 'hi' }\nheld = true"),
              HasSubstr("notify.payload has no placeholder"));
  EXPECT_EQ(published_settings(load(told + kNotify + "held = true"))["held"], true);
}

TEST_F(ReviewSettings, DigestsNameNothingHeldAndHaveNoLinksByDefault) {
  const Json settings = published_settings(load(with_destination("") + kNotify));
  EXPECT_EQ(settings["held"], false);
  EXPECT_EQ(settings["links"], "none");
}

TEST_F(ReviewSettings, WhatCouldNeverWorkIsRefusedWithItsLine) {
  for (const auto& [settings, words] : std::vector<std::pair<std::string, std::string>>{
           {"reviewers = []", ":4: destinations.posts.reviewers must list names"},
           {"approvals = 2\nreviewers = ['kim', 'kim']",
            ":4: destinations.posts.approvals is 2, but reviewers names only 1"},
           {"approvals = 0", ":4: destinations.posts.approvals"},
           {"per_recipient = '3/24h'", ":4: destinations.posts.per_recipient is for mail"},
           {"[[hooks]]\ndestination = 'post'", R"(:5: hooks[0].destination is "post", which is not among)"},
           {"[[hooks]]\ndestination = 'posts'\non = ['send']", R"(.on holds "send", which is no event)"},
           {"[[hooks]]\ndestination = 'posts'\nagent = ['a']", R"(did you mean "agents")"},
           {"shape = { fields = [{ name = 'to', required = true }] }\n[[hooks]]\ndestination = 'posts'",
            "whose payloads need to"},
       }) {
    EXPECT_THAT(refusal(with_destination(settings)), HasSubstr(words));
  }
}

}  // namespace
}  // namespace outbox::test
