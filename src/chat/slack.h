// Slack's Web API. Taps come as signed calls of POST /chat/slack, and a note comes from a dialog.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "chat/provider.h"
#include "chat/taps.h"
#include "config/chat.h"
#include "web/server/http.h"

namespace outbox::chat {

class Slack final : public Provider {
 public:
  explicit Slack(const ChatConfig& config) : config_(config), chat_{config.name, config.channel} {}

  std::string account() override;
  std::string post(const Card& card) override;
  void edit(const std::string& message, const Card& card) override;
  // Sends what answer() has left for the users.
  void listen(web::WorkerConnection& database) override;

  // Decides a tap before it answers, but never waits for Slack, which wants its answer within 3 seconds.
  // Throws what web::problem_from() takes. Thread-safe.
  web::Response answer(const web::Request& request, web::WorkerConnection& database);

 private:
  struct Reply {
    std::string method;
    std::string user;
    Json arguments;
  };

  Json call(std::string_view method, const Json& arguments);
  void require_signature(const web::Request& request) const;
  void take_tap(const Json& payload, web::WorkerConnection& database);
  web::Response take_note(const Json& payload, web::WorkerConnection& database);
  void tell(const std::string& user, const Verdict& verdict);
  void send_later(Reply reply);

  const ChatConfig config_;
  const store::Chat chat_;
  http::Client client_{{.timeout = kCallTimeout}};
  std::mutex mutex_;  // for the two below
  std::condition_variable has_replies_;
  std::deque<Reply> replies_;
};

}  // namespace outbox::chat
