#include "submission/client.h"

#include <sys/eventfd.h>

#include "os/log.h"

namespace outbox::submission {
namespace {

using Need = esmtp::Session::Need;

constexpr Duration kTimeToLogIn = 60s;
// As RFC 5321 4.5.3.2.7 asks.
constexpr Duration kLongestSilence = 5min;
// From a login or a message's reply to the end of the next message, however the client fills that time.
constexpr Duration kTimeForMail = 30min;
constexpr Duration kFailedLoginDelay = 1s;

}  // namespace

Client::Client(os::Descriptor socket, std::string address, Shared& shared)
    : shared_(shared), address_(std::move(address)), stream_(std::move(socket)), session_(shared.options) {}

void Client::advance(bool ready) {
  if (finished_) return;
  take_answer();
  if (ready && unsent_.empty()) {
    const std::string bytes = stream_.read();
    if (!bytes.empty()) silent_since_ = os::BootClock::now();
    session_.receive(bytes);
  }
  keep_within_budget();
  if (ready || unsent_.empty()) send();
  if (unsent_.empty()) meet_need();
  keep_time();
  // A job's message counts against the budget until the job is over.
  if (stream_.ended() && !job_.valid()) finished_ = true;
}

pollfd Client::awaited() const {
  const bool has_use = !stream_.ended() && (!unsent_.empty() || session_.need() == Need::input);
  return has_use ? stream_.awaited() : pollfd{.fd = -1};
}

void Client::drop(const esmtp::Reply& reply) {
  session_.close(reply);
  send();
  stream_.end_tls();
  finished_ = true;
}

void Client::take_answer() {
  if (job_.valid() && job_.wait_for(0s) == std::future_status::ready) {
    answer_ = job_.get();
    answer_at_ = silent_since_ = os::BootClock::now();
    if (answer_->reply.status == esmtp::kBadCredentials) shared_.owners.forget(session_.login().password);
    if (answer_->reply.code == 535) note_failed_login();
  }
  if (!answer_ || os::BootClock::now() < answer_at_) return;
  const Answer answer = *std::exchange(answer_, std::nullopt);
  if (!answer.agent.empty()) {
    agent_ = answer.agent;
    share_.emplace(shared_.budget, agent_);
    shared_.owners.remember(session_.login().password, {.name = agent_});
  }
  session_.answer(answer.reply);
}

void Client::note_failed_login() {
  const os::Instant now = os::BootClock::now();
  answer_at_ = now + kFailedLoginDelay;
  if (now < shared_.next_login_warning) return;
  shared_.next_login_warning = now + 1s;
  log::warning("an SMTP login from {} was refused", address_);
}

void Client::keep_within_budget() {
  if (!share_ || job_.valid()) return;
  // After a refusal the session goes on, and may have read into the next message.
  while (!share_->resize(session_.message_bytes())) {
    session_.refuse_message({452, "4.3.1", "Too many large messages are in transit; try again"});
  }
}

void Client::meet_need() {
  if (job_.valid() || answer_ || stream_.ended()) return;
  const esmtp::Login& login = session_.login();
  if (session_.need() == Need::login_check) {
    // All unknown tokens take turns at one database connection, so strangers can't delay a known agent.
    const auto owner = shared_.owners.find(login.password);
    ask(owner ? web::Turn{web::Lane::agents, owner->name} : web::Turn{web::Lane::secrets, "smtp"},
        [login](web::WorkerConnection& connection) { return check_login(connection, login); },
        {454, "4.7.0", "The server is too busy; try again"});
  } else if (session_.need() == Need::mail_answer) {
    ask({web::Lane::agents, agent_},
        [login, mail = std::make_shared<esmtp::Mail>(session_.take_mail())](
            web::WorkerConnection& connection) { return queue_mail(connection, login, std::move(*mail)); },
        {451, "4.3.2", "The server is too busy; try again"});
  } else if (session_.need() == Need::tls) {
    stream_.start_tls(shared_.certificate->context());
    session_.tls_started();
  } else if (session_.need() == Need::close) {
    stream_.end_tls();
    finished_ = true;
  }
}

void Client::ask(const web::Turn& turn, std::function<Answer(web::WorkerConnection&)> work,
                 esmtp::Reply if_busy) {
  const auto promise = std::make_shared<std::promise<Answer>>();
  job_ = promise->get_future();
  const auto hand_back = [promise, wakeup = shared_.wakeup](Answer answer) {
    promise->set_value(std::move(answer));
    eventfd_write(wakeup->get(), 1);
  };
  shared_.workers.submit({.turn = turn,
                          .run = [hand_back, run = std::move(work)](
                                     web::WorkerConnection& connection) { hand_back(run(connection)); },
                          .give_up = [hand_back, busy = std::move(if_busy)] { hand_back({busy}); }});
}

void Client::send() {
  unsent_ += session_.take_output();
  stream_.write(unsent_);
}

void Client::keep_time() {
  const os::Instant now = os::BootClock::now();
  if (const std::pair progress(logged_in(), session_.messages()); progress != progress_) {
    progress_ = progress;
    progress_at_ = now;
  }
  if (finished_ || job_.valid()) return;
  if (!logged_in() && now - progress_at_ > kTimeToLogIn) {
    drop({421, "4.4.2", "No login within " + format_duration(kTimeToLogIn)});
  } else if (now - silent_since_ > kLongestSilence) {
    drop({421, "4.4.2", "Nothing came for " + format_duration(kLongestSilence)});
  } else if (now - progress_at_ > kTimeForMail) {
    drop({421, "4.4.2", "No whole mail came within " + format_duration(kTimeForMail)});
  }
}

}  // namespace outbox::submission
