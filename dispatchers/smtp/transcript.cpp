#include "smtp/transcript.h"

#include <fmt/core.h>

#include "core/text.h"

namespace outbox::smtp {
namespace {

constexpr int kClosing = 221;
constexpr int kLoginRequired = 530;
constexpr int kBadCredentials = 535;

std::string offered_last(const Transcript& transcript, const Envelope& envelope) {
  if (transcript.accepted == 0) return "the sender " + envelope.from;
  if (transcript.accepted > envelope.recipients.size()) return "the message";
  return "the recipient " + envelope.recipients[transcript.accepted - 1];
}

Outcome conclude(const Transcript& transcript, const Envelope& envelope) {
  const Reply reply = transcript.reply.value_or(Reply{});
  const int kind = reply.status / 100;
  const std::string why = transcript.reply ? replace_all(reply.text, "\n", " ") : transcript.trouble;
  const auto outcome = [](Fact fact, std::string error) {
    return Outcome{.fact = fact, .error = std::move(error)};
  };

  if (!transcript.ready) {
    return outcome(Fact::destination_down, (transcript.login_refused() ? "the mail server refused the login: "
                                                                       : "can't use the mail server: ") +
                                               why);
  }
  if (!transcript.unsupported_address.empty()) {
    return outcome(Fact::rejected,
                   fmt::format("the address {} needs SMTPUTF8, which the mail server doesn't offer",
                               transcript.unsupported_address));
  }
  // No mail would get through. This error is logged, so it leaves out the reply, which may name an address.
  if (reply.status == kLoginRequired && !transcript.dot_released) {
    return outcome(Fact::destination_down,
                   "the mail server answered 530: it wants TLS or a login (see tls, username and password)");
  }
  // A refusal that follows "250-" may be the server's farewell, and not the rest of that answer.
  if (transcript.acceptance_begun && (kind != 2 || reply.status == kClosing)) {
    return {.fact = Fact::unknown,
            .error = "the server began to confirm the mail, but didn't finish: " + why,
            .arrived = true};
  }
  if (kind == 4 || kind == 5) {
    return outcome(kind == 4 ? Fact::try_later : Fact::rejected,
                   fmt::format("the mail server {} {}: {}", kind == 4 ? "deferred" : "refused",
                               offered_last(transcript, envelope), why));
  }
  if (!transcript.dot_released) return outcome(Fact::try_later, "the mail was not handed over: " + why);
  if (kind == 2 && reply.status != kClosing) return outcome(Fact::delivered, "");
  return outcome(Fact::unknown, "the whole mail was sent, but the server didn't confirm it: " + why);
}

}  // namespace

int final_status(std::string_view line) {
  if (line.size() < 4 || line.find_first_not_of("0123456789") != 3) return 0;
  if (line[3] != ' ' && line.size() != 5) return 0;
  return std::stoi(std::string(line.substr(0, 3)));
}

bool Transcript::login_refused() const {
  return !ready && reply && (reply->status == kBadCredentials || reply->status == kChallenge);
}

Outcome judge(const Transcript& transcript, const Envelope& envelope) {
  Outcome outcome = conclude(transcript, envelope);
  if (transcript.reply) {
    outcome.result = Json::object({{"status", transcript.reply->status}, {"reply", transcript.reply->text}});
  }
  return outcome;
}

}  // namespace outbox::smtp
