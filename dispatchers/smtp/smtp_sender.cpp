#include "smtp/smtp_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/crypto.h"
#include "core/error.h"
#include "core/text.h"
#include "smtp/bounces/mailbox.h"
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

// libcurl takes an address's first @ for the start of the domain, and may convert all that follows it.
void check_for_libcurl(const std::string& address) {
  if (!is_ascii(std::string_view(address).substr(address.find('@')))) {
    throw BadInput("the address {} has both an @ and non-ASCII text after it in its quotes",
                   printable(address));
  }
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
    const bool may_log_in = !options_.password || !options_.password->spends_refresh_token();
    if (!may_log_in) {
      options_.username->read_sources();
      options_.password->read_sources();
    }
    const Account account = may_log_in ? options_.account() : options_.server();
    Session session(options_, account);
    const Transcript transcript = session.probe();
    if (!transcript.ready) throw Failed(report(transcript, {}, account).error);
    std::string login = account.username.empty() ? "with no login" : "and logged in";
    if (!may_log_in) {
      if (!session.extensions().offers_login("xoauth2")) {
        throw Failed("can't use the mail server: it offers no login by XOAUTH2");
      }
      login = "but the login is untested, since only the dispatcher may use the refresh token";
    }
    return fmt::format("connected {}, {}", account.secured ? "with verified TLS" : "without TLS", login);
  }

  std::string reference(const Action& action) const override {
    return fmt::format("<{}@{}>", action.id, domain_of(options_.from.address));
  }

 private:
  void require_allowed(std::string_view field, const Mailbox& sender) const {
    if (options_.allows_from(sender.address)) return;
    throw BadInput("{}: {} is not in this destination's allow_from", field, sender.address);
  }

  Submission compose(const Action& action) const {
    const std::vector<Mailbox> chosen = mailboxes(action, "from");
    const Mailbox& from = chosen.empty() ? options_.from : chosen.front();
    // The settings may have changed since the action was queued.
    require_allowed("from", from);
    for (const Mailbox& sender : mailboxes(action, "sender_header")) require_allowed("sender_header", sender);
    Envelope envelope{.from = from.address,
                      .recipients = recipients_of(action),
                      .other_sender = ascii_lower(from.address) != ascii_lower(options_.from.address),
                      .message_id = reference(action)};
    if (envelope.recipients.size() > options_.max_recipients) {
      throw BadInput("it has {} recipients, and this destination's max_recipients is {}",
                     envelope.recipients.size(), options_.max_recipients);
    }
    check_for_libcurl(envelope.from);
    std::ranges::for_each(envelope.recipients, check_for_libcurl);
    return {.envelope = std::move(envelope), .message = render(action, from, reference(action))};
  }

  Transcript submit(const Submission& submission, const Account& account, Gate& gate,
                    Clock::time_point prepare_by) {
    std::unique_ptr<Session> session = idle_.take(account);
    Transcript transcript;
    if (session) transcript = session->submit(submission, gate, prepare_by);
    if (!session || (connection_was_spent(transcript, submission.envelope) && Clock::now() < prepare_by)) {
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
    Outcome outcome = judge(transcript, envelope, options_.replies);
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
          },
          .create_mailbox = create_mailbox};
}

}  // namespace outbox::smtp
