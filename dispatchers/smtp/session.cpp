#include "smtp/session.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::smtp {
namespace {

// For connecting, the greeting, TLS, the login and a first sign of life from a kept connection.
constexpr Duration kLongestConnect = 30s;
// A gate that took longer than it may has probably seen this process frozen, and its pass is stale.
constexpr Duration kLateGate = kLongestGateWait + 1s;
constexpr std::size_t kLongestReply = 8192;

constexpr int kGreeting = 220;
constexpr int kLoggedIn = 235;
constexpr int kOk = 250;
constexpr int kSendData = 354;

constexpr const char* kServerClosed = "the server closed the connection";

}  // namespace

Session::Session(const Options& options, Account account)
    : account_(std::move(account)),
      timeout_(options.timeout),
      easy_({.protocols = "smtp,smtps", .ca_file = options.ca_file, .timeout = options.timeout}) {
  easy_.set(CURLOPT_URL, account_.url);
  easy_.set(CURLOPT_USE_SSL, static_cast<long>(options.tls_required ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  if (account_.xoauth2) {
    easy_.set(CURLOPT_USERNAME, account_.username);
    easy_.set(CURLOPT_XOAUTH2_BEARER, account_.password);
    easy_.set(CURLOPT_LOGIN_OPTIONS, "AUTH=XOAUTH2");
  } else if (!account_.username.empty()) {
    easy_.set(CURLOPT_USERNAME, account_.username);
    easy_.set(CURLOPT_PASSWORD, account_.password);
    // Otherwise libcurl prefers GSSAPI and NTLM where they are offered, and tries nothing after them.
    easy_.set(CURLOPT_LOGIN_OPTIONS, "AUTH=PLAIN;AUTH=LOGIN;AUTH=CRAM-MD5");
  }
  easy_.set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(std::min(timeout_, kLongestConnect).count()));
  // Our own deadlines rule, since CURLOPT_TIMEOUT would count the wait at the gate and still send the dot.
  // This one, two minutes by default, only has to stay out of their way.
  const auto never = std::chrono::ceil<std::chrono::seconds>(2 * (timeout_ + kLateGate)).count();
  easy_.set(CURLOPT_SERVER_RESPONSE_TIMEOUT, std::min<long>(never, INT_MAX / 1000));
  sockets_.attach(easy_);
  set_callbacks();
}

Session::~Session() {
  sockets_.stop_reading();
}

void Session::set_callbacks() {
  easy_.set(CURLOPT_HEADERDATA, this);
  easy_.set(
      CURLOPT_HEADERFUNCTION, +[](char* line, std::size_t, std::size_t size, void* self) noexcept {
        static_cast<Session*>(self)->hear_line({line, size});
        return size;
      });
  easy_.set(CURLOPT_PREREQDATA, this);
  easy_.set(
      CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) noexcept {
        return static_cast<Session*>(self)->begin_mail() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
      });
  // CURLOPT_INFILESIZE stays unset: with it, the last call, which holds the dot back, would never come.
  easy_.set(CURLOPT_READDATA, this);
  easy_.set(
      CURLOPT_READFUNCTION, +[](char* buffer, std::size_t size, std::size_t count, void* self) noexcept {
        return static_cast<Session*>(self)->read(buffer, size * count);
      });
  easy_.set(CURLOPT_NOPROGRESS, 0L);
  easy_.set(CURLOPT_XFERINFODATA, this);
  easy_.set(
      CURLOPT_XFERINFOFUNCTION, +[](void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) noexcept {
        return static_cast<Session*>(self)->in_time() ? 0 : 1;
      });
}

Transcript Session::submit(const Submission& submission, Gate& gate, Clock::time_point prepare_by) {
  recipients_ = {};
  for (const std::string& address : submission.envelope.recipients) recipients_.append('<' + address + '>');
  easy_.set(CURLOPT_MAIL_FROM, '<' + submission.envelope.from + '>');
  easy_.set(CURLOPT_MAIL_RCPT, recipients_.get());
  easy_.set(CURLOPT_UPLOAD, 1L);
  return run(
      {.submission = &submission, .gate = &gate, .prepare_by = prepare_by, .unread = submission.message});
}

Transcript Session::probe() {
  easy_.set(CURLOPT_CUSTOMREQUEST, "NOOP");
  easy_.set(CURLOPT_NOBODY, 1L);
  return run({.prepare_by = Clock::now() + timeout_});
}

Transcript Session::run(Attempt attempt) {
  attempt_ = std::move(attempt);
  attempt_.deadline = std::min(attempt_.prepare_by, Clock::now() + kLongestConnect);
  attempt_.transcript.reused_connection = true;
  const CURLcode code = easy_.perform();
  notice_new_connection();
  Transcript transcript = std::exchange(attempt_, {}).transcript;
  if (!transcript.trouble.empty()) return transcript;
  if (code == CURLE_USE_SSL_FAILED) {
    transcript.trouble = "it doesn't offer STARTTLS (use smtps:// for implicit TLS, or tls = \"none\")";
  } else if (code == CURLE_LOGIN_DENIED) {
    transcript.trouble =
        account_.xoauth2 ? "it offers no login by XOAUTH2" : "it offers no login by PLAIN, LOGIN or CRAM-MD5";
  } else {
    transcript.trouble = easy_.explain(code);
  }
  return transcript;
}

void Session::notice_new_connection() {
  if (!sockets_.take_opened()) return;
  attempt_.transcript.reused_connection = false;
  logged_in_ = false;
  offers_utf8_ = false;
}

void Session::hear_line(std::string_view line) {
  notice_new_connection();
  if (!attempt_.transcript.ready && line.starts_with("250") && line.size() > 4 &&
      line.substr(4).starts_with("SMTPUTF8")) {
    offers_utf8_ = true;
  }
  if (attempt_.transcript.dot_released && line.starts_with("250-"))
    attempt_.transcript.acceptance_begun = true;
  std::string& text = attempt_.reply_so_far;
  // Whole lines only: a cut one could end in half a secret, which redaction would miss.
  if (text.size() + line.size() <= kLongestReply) text.append(trim(line)).append("\n");
  if (const int status = final_status(line); status != 0) {
    hear_reply({status, text.empty() ? std::to_string(status) : std::string(trim(text))});
    text.clear();
  }
}

void Session::hear_reply(Reply reply) {
  Transcript& transcript = attempt_.transcript;
  if (!transcript.ready) {
    if (reply.status == kGreeting) offers_utf8_ = false;  // what was offered before STARTTLS doesn't count
    if (reply.status == kLoggedIn) logged_in_ = true;
    // XOAUTH2 refuses a token with a second challenge, which holds the reason. libcurl stops there.
    if (reply.status == kChallenge && account_.xoauth2 && ++attempt_.challenges == 2) {
      const std::string reason = from_base64(reply.text.substr(3)).value_or("");
      transcript.reply = {kChallenge, "334 " + printable(trim(reason))};
    }
    // After a refused EHLO libcurl tries HELO, so a later 250 cancels a refusal. The 221 to QUIT doesn't.
    if (reply.status == kOk) transcript.reply.reset();
    if (reply.status >= 400 && !transcript.reply) transcript.reply = std::move(reply);
    return;
  }
  if (attempt_.submission == nullptr || attempt_.abandoned || transcript.reply) return;
  const std::size_t addresses = 1 + attempt_.submission->envelope.recipients.size();
  const bool goes_on = transcript.accepted < addresses ? reply.status / 100 == 2 : reply.status == kSendData;
  if (goes_on && !transcript.dot_released) {
    ++transcript.accepted;
    attempt_.deadline = attempt_.prepare_by;
    return;
  }
  if (reply.status != kOk || !transcript.dot_released) sockets_.stop_reading();
  transcript.reply = std::move(reply);
}

// Runs when the connection is set up, just before MAIL.
bool Session::begin_mail() {
  notice_new_connection();
  Transcript& transcript = attempt_.transcript;
  if (transcript.ready || attempt_.abandoned) return abandon("libcurl tried to start the mail again");
  transcript.reply.reset();
  // libcurl carries on without a login if the server offers none.
  if (!account_.username.empty() && !logged_in_) {
    return abandon("it offers no login (AUTH), though a username is set");
  }
  transcript.ready = true;
  if (attempt_.submission == nullptr || offers_utf8_) return true;
  // libcurl would send such an address all the same.
  const Envelope& envelope = attempt_.submission->envelope;
  const auto found = std::find_if_not(envelope.recipients.begin(), envelope.recipients.end(), is_ascii);
  if (found != envelope.recipients.end()) transcript.unsupported_address = *found;
  if (!is_ascii(envelope.from)) transcript.unsupported_address = envelope.from;
  return transcript.unsupported_address.empty() || abandon("it doesn't offer SMTPUTF8");
}

std::size_t Session::read(char* buffer, std::size_t room) {
  if (attempt_.transcript.dot_released) return 0;
  if (attempt_.abandoned) return CURL_READFUNC_ABORT;
  if (attempt_.unread.empty()) return release_dot() ? 0 : CURL_READFUNC_ABORT;
  const std::size_t size = attempt_.unread.copy(buffer, room);
  attempt_.unread.remove_prefix(size);
  return size;
}

// Only a dot that can leave at once is worth a pass: any other would be put in doubt for nothing.
bool Session::release_dot() {
  while (sockets_.has_unsent_bytes() && in_time()) {
    if (sockets_.closed_by_server(2ms)) break;
  }
  if (!in_time()) return false;
  if (sockets_.closed_by_server()) return abandon(kServerClosed);
  const Clock::time_point asked = Clock::now();
  if (!attempt_.gate->pass(attempt_.submission->call_hash)) return abandon("the gate refused it");
  if (Clock::now() - asked > kLateGate) return abandon("the gate answered too late");
  if (sockets_.closed_by_server()) return abandon(kServerClosed);
  attempt_.deadline = Clock::now() + timeout_;
  attempt_.transcript.dot_released = true;
  return true;
}

// libcurl asks at least once a second.
bool Session::in_time() {
  return !attempt_.abandoned && (Clock::now() < attempt_.deadline || abandon("timed out"));
}

// Always false.
bool Session::abandon(const char* why) {
  sockets_.cut();
  if (!std::exchange(attempt_.abandoned, true)) attempt_.transcript.trouble = why;
  return false;
}

}  // namespace outbox::smtp
