// The Bot API, with one group in it and a bot in privacy mode.
#pragma once

#include <condition_variable>
#include <deque>

#include "stand_in.h"

namespace outbox::test {

class TelegramStandIn final : public StandIn {
 public:
  TelegramStandIn() : StandIn("-1001234567890") {}
  ~TelegramStandIn() override;

  std::string toml() const override;
  std::string kim() const override { return "7001"; }
  std::string lee() const override { return "7002"; }
  std::string ghost() const override { return "7003"; }
  std::string stranger() const override { return "7004"; }

  std::string tap(const Web& web, const std::string& user, const Shown& card,
                  const std::string& data) override;
  std::string send_back(const Web& web, const std::string& user, const Shown& card,
                        const std::string& note) override;
  void repeat_tap(const Web& web) override;

  std::string tap_in(const std::string& chat, const std::string& user, const Shown& card,
                     const std::string& data);
  std::string reply_to_prompt(const std::string& user, const std::string& note);
  void set_webhook(bool active);
  // How often a poll has ended another whose client may still have been waiting.
  int conflicts() const;

 private:
  sandbox::HttpReply answer(const sandbox::HttpRequest& request);
  sandbox::HttpReply get_updates(std::unique_lock<std::mutex>& lock, const Json& arguments);
  sandbox::HttpReply write_message(bool is_edit, const Json& arguments);
  // Returns the answer that follows.
  std::string deliver(const char* kind, const Json& content);

  std::condition_variable changed_;
  std::deque<Json> updates_;
  Json last_tap_;
  Shown prompt_;
  std::map<std::string, Json> written_;
  int last_update_ = 0;
  int polls_ = 0;
  int conflicts_ = 0;
  bool has_webhook_ = false;
  bool closing_ = false;
  sandbox::HttpReceiver server_{[this](const sandbox::HttpRequest& request) { return answer(request); }};
};

}  // namespace outbox::test
