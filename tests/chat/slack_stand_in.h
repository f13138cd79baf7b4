// The Web API, with one channel in it, and the signed calls that Slack makes when a user acts.
#pragma once

#include "stand_in.h"

namespace outbox::test {

class SlackStandIn final : public StandIn {
 public:
  static constexpr const char* kSigningSecret = "not-a-real-signing-secret";

  SlackStandIn() : StandIn("C0123456") {}

  std::string toml() const override;
  std::string kim() const override { return "U01"; }
  std::string lee() const override { return "U02"; }
  std::string ghost() const override { return "U03"; }
  std::string stranger() const override { return "U04"; }

  std::string tap(const Web& web, const std::string& user, const Shown& card,
                  const std::string& data) override;
  std::string send_back(const Web& web, const std::string& user, const Shown& card,
                        const std::string& note) override;
  void repeat_tap(const Web& web) override;

  // A tap as the form that Slack posts, and the headers that sign a form.
  std::string tap_form(const std::string& channel, const std::string& user, const Shown& card,
                       const std::string& data);
  static HeaderLines signed_headers(const std::string& form, Duration age = 0s,
                                    const std::string& secret = kSigningSecret);

 private:
  sandbox::HttpReply answer(const sandbox::HttpRequest& request);
  sandbox::HttpReply write_message(bool is_edit, const Json& arguments);
  sandbox::HttpReply open_view(const Json& arguments);
  // Returns the answer that follows.
  std::string deliver(const Web& web, const std::string& form);

  std::string last_form_;
  std::string trigger_;  // until it is used
  Json view_;
  sandbox::HttpReceiver server_{[this](const sandbox::HttpRequest& request) { return answer(request); }};
};

}  // namespace outbox::test
