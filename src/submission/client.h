// One connection: moves bytes between its socket and its session, gives logins and mails to the workers, and
// keeps its time limits. It belongs to the SMTP server's thread, and never blocks.
//
// It reads only when every reply has been sent and no answer is awaited, so what it buffers is bounded
// whatever the client does. A worker's job shares only a promise with it, so it may end before its job does.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "esmtp/session.h"
#include "os/clock.h"
#include "submission/answers.h"
#include "submission/certificate.h"
#include "submission/stream.h"
#include "web/server/budget.h"
#include "web/server/owners.h"
#include "web/server/workers.h"

namespace outbox::submission {

// What all clients of a server use.
struct Shared {
  web::Workers& workers;
  esmtp::Options options;
  // Set unless `options` has no TLS.
  std::unique_ptr<Certificate> certificate;
  // An eventfd, which a worker writes to when it has an answer.
  std::shared_ptr<os::Descriptor> wakeup;
  web::Budget budget;
  web::Owners owners;
  // Strangers may not fill the log.
  os::Instant next_login_warning;
};

class Client {
 public:
  Client(os::Descriptor socket, std::string address, Shared& shared);

  // Does all that can be done now. `ready` says that what awaited() named has come about.
  void advance(bool ready);
  pollfd awaited() const;
  // Sends `reply` if the socket takes it at once, and finishes.
  void drop(const esmtp::Reply& reply);

  bool finished() const { return finished_; }
  bool logged_in() const { return session_.logged_in(); }
  bool in_transaction() const { return session_.in_transaction(); }
  bool waits_for_worker() const { return job_.valid(); }
  // The agent, or before a login the client's address.
  const std::string& holder() const { return logged_in() ? agent_ : address_; }
  os::Instant silent_since() const { return silent_since_; }
  int socket() const { return stream_.socket(); }

 private:
  void take_answer();
  void note_failed_login();
  void keep_within_budget();
  void meet_need();
  void ask(const web::Turn& turn, std::function<Answer(web::WorkerConnection&)> work, esmtp::Reply if_busy);
  void send();
  void keep_time();

  Shared& shared_;
  std::string address_;
  std::string agent_;
  Stream stream_;
  esmtp::Session session_;
  std::string unsent_;
  std::optional<web::Budget::Share> share_;
  std::future<Answer> job_;
  // What the job answered, until the session is given it at `answer_at_`.
  std::optional<Answer> answer_;
  os::Instant answer_at_;
  os::Instant silent_since_ = os::BootClock::now();
  // When the login or the number of messages last changed, and what they then were.
  os::Instant progress_at_ = silent_since_;
  std::pair<bool, std::size_t> progress_{false, 0};
  bool finished_ = false;
};

}  // namespace outbox::submission
