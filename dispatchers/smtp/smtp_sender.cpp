#include "smtp/smtp_sender.h"

#include <fmt/core.h>

#include <deque>
#include <mutex>

#include "core/crypto.h"
#include "core/error.h"
#include "smtp/mime.h"
#include "smtp/session.h"

namespace outbox::smtp {
namespace {

// Logged-in connections between mails. There are never more than there were sends at once.
class IdleSessions {
 public:
  // Null if there is none for this account.
  std::unique_ptr<Session> take(const Account& account) {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [&, oldest = Clock::now() - kLongestIdle](const Idle& idle) {
      return idle.since < oldest || idle.session->account() != account;
    });
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Session> session = std::move(idle_.back().session);
    idle_.pop_back();
    return session;
  }

  void keep(std::unique_ptr<Session> session) {
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(session), Clock::now()});
  }

 private:
  // Well short of when servers and firewalls forget a connection.
  static constexpr Duration kLongestIdle = 20s;

  struct Idle {
    std::unique_ptr<Session> session;
    Clock::time_point since;
  };

  std::mutex mutex_;
  std::deque<Idle> idle_;
};

// The password, and the forms in which AUTH PLAIN, LOGIN and XOAUTH2 send it.
std::vector<std::string> secret_forms(const Account& account) {
  if (account.password.empty()) return {};
  return {to_base64('\0' + account.username + '\0' + account.password), to_base64(account.password),
          to_base64(fmt::format("user={}\1auth=Bearer {}\1\1", account.username, account.password)),
          account.password};
}

// A server may close a kept connection, or allow it only so many mails. That says nothing about this mail.
bool connection_was_spent(const Transcript& transcript) {
  return transcript.reused_connection && transcript.accepted == 0 && !transcript.dot_released &&
         transcript.unsupported_address.empty();
}

class SmtpSender : public Sender {
 public:
  explicit SmtpSender(const Settings& settings) : options_(settings) {}

  Outcome send(const Action& action, Gate& gate) override {
    const Clock::time_point prepare_by = Clock::now() + options_.timeout;
    Submission submission;
    try {
      submission = compose(action);
    } catch (const Error& error) {
      return {.fact = Fact::rejected, .error = fmt::format("the mail can't be written: {}", error.what())};
    }
    Account account;
    try {
      account = options_.account();
      submission.call_hash = {
          hash_of({account.url, account.username,
                   options_.password ? options_.password->identity() : account.password, options_.from.name,
                   options_.from.address, action.id, action.payload.dump()})};
    } catch (const Error& error) {
      options_.forget_secrets();
      return {.fact = Fact::destination_down, .error = error.what()};
    }
    Outcome outcome = report(submit(submission, account, gate, prepare_by), submission.envelope, account);
    if (!outcome.result.is_null()) outcome.result.set("message_id", reference(action));
    return outcome;
  }

  std::string check() override {
    const Account account = options_.account();
    const Transcript transcript = Session(options_, account).probe();
    if (!transcript.ready) throw Failed(report(transcript, {}, account).error);
    const bool secured = options_.tls_required || account.url.starts_with("smtps:");
    return fmt::format("connected {}, {}", secured ? "with verified TLS" : "without TLS",
                       account.username.empty() ? "with no login" : "and logged in");
  }

  std::string reference(const Action& action) const override {
    return fmt::format("<{}@{}>", action.id, domain_of(options_.from.address));
  }

 private:
  Submission compose(const Action& action) const {
    const std::vector<Mailbox> chosen = mailboxes(action, "from");
    const Mailbox& from = chosen.empty() ? options_.from : chosen.front();
    // The settings may have changed since the action was queued.
    if (!options_.allows_from(from.address)) {
      throw BadInput("from: {} is not in this destination's allow_from", from.address);
    }
    return {.envelope = {from.address, recipients_of(action)},
            .message = render(action, from, reference(action))};
  }

  Transcript submit(const Submission& submission, const Account& account, Gate& gate,
                    Clock::time_point prepare_by) {
    std::unique_ptr<Session> session = idle_.take(account);
    Transcript transcript;
    if (session) transcript = session->submit(submission, gate, prepare_by);
    if (!session || (connection_was_spent(transcript) && Clock::now() < prepare_by)) {
      session = std::make_unique<Session>(options_, account);
      transcript = session->submit(submission, gate, prepare_by);
    }
    if (transcript.dot_released && transcript.reply && transcript.reply->status == 250) {
      idle_.keep(std::move(session));
    }
    return transcript;
  }

  Outcome report(const Transcript& transcript, const Envelope& envelope, const Account& account) const {
    if (transcript.login_refused()) options_.forget_secrets();
    Outcome outcome = judge(transcript, envelope);
    redact(outcome, secret_forms(account));
    return outcome;
  }

  Options options_;
  IdleSessions idle_;
};

}  // namespace

SenderKind kind() {
  return {.name = "smtp",
          .describe = [](const Settings& settings) -> Description {
            const Options options(settings);
            return {.shape = options.shape(), .timeout = options.timeout};
          },
          .create = [](const Settings& settings) -> std::unique_ptr<Sender> {
            return std::make_unique<SmtpSender>(settings);
          }};
}

}  // namespace outbox::smtp
