// The configured chats, at work beside the web server. Each has two threads with a database connection of
// their own, one to post cards and one to listen for taps, so a slow chat delays nothing else.
//
// Of several processes, only the one that holds a chat's lease posts its cards and polls it. Any of them
// answers Slack's calls.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "config/chat.h"
#include "web/server/http.h"
#include "web/server/worker_connection.h"

namespace outbox::chat {

class Service {
 public:
  Service(const std::vector<ChatConfig>& chats, const std::string& database_url);
  // Lets the calls in progress end, and gives up the leases.
  ~Service();

  // Starts the threads. `page_url` is where people find the review page.
  void start(const std::string& page_url);

  // POST /chat/slack. Throws what web::problem_from() takes. Thread-safe.
  web::Response answer_slack(const web::Request& request, web::WorkerConnection& database) const;

 private:
  class Chat;
  struct Threads;

  std::list<Chat> chats_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace outbox::chat
