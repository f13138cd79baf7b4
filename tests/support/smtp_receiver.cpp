#include "support/smtp_receiver.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::sandbox {
namespace {

SmtpStep parse_smtp_command(std::string_view line) {
  line = trim(line);
  SmtpStep step{.verb = std::string(line.substr(0, line.find(' '))), .line = std::string(line)};
  std::string_view rest = trim(line.substr(step.verb.size()));
  for (char& c : step.verb) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::size_t open = rest.find('<');
  if ((step.verb == "MAIL" || step.verb == "RCPT") && open != std::string_view::npos) {
    rest.remove_prefix(open + 1);
    rest = rest.substr(0, rest.rfind('>'));
  }
  step.argument = rest;
  return step;
}

// "user:password", or nothing if the response is malformed.
std::optional<std::string> parse_smtp_login(std::string_view mechanism, std::string_view response) {
  constexpr std::string_view kUser = "user=";
  constexpr std::string_view kBearer = "auth=Bearer ";
  const std::vector<std::string_view> parts = split(response, mechanism == "plain" ? '\0' : '\1');
  if (mechanism == "plain") {
    if (parts.size() != 3) return std::nullopt;
    return fmt::format("{}:{}", parts[1], parts[2]);
  }
  if (parts.size() != 4 || !parts[0].starts_with(kUser) || !parts[1].starts_with(kBearer))
    return std::nullopt;
  return fmt::format("{}:{}", parts[0].substr(kUser.size()), parts[1].substr(kBearer.size()));
}

}  // namespace

// One connection. Each function that returns bool says whether it goes on.
class SmtpReceiver::Conversation {
 public:
  Conversation(const SmtpReceiver& receiver, Peer& peer)
      : receiver_(receiver), options_(receiver.options_), peer_(peer) {}

  void run() {
    if (options_.implicit_tls && !encrypt()) return;
    if (!say(reply_to({.verb = "CONNECT"}, "220 localhost ESMTP Outbox sandbox"))) return;
    while (const auto line = peer_.read_line()) {
      if (!obey(parse_smtp_command(*line))) return;
    }
  }

 private:
  bool obey(const SmtpStep& step) {
    if (step.verb == "EHLO" || step.verb == "HELO" || step.verb == "RSET") {
      mail_.reset();
      return say(reply_to(step, step.verb == "EHLO" ? extensions() : "250 Ok"));
    }
    if (step.verb == "STARTTLS" && offers_starttls()) {
      const SmtpReply reply = reply_to(step, "220 2.0.0 Ready to start TLS");
      return say(reply) && (!reply.text.starts_with('2') || encrypt());
    }
    if (step.verb == "AUTH") return log_in(step);
    if (step.verb == "MAIL" || step.verb == "RCPT") return take_address(step);
    if (step.verb == "DATA") return take_data(step);
    if (step.verb == "QUIT") {
      say(reply_to(step, "221 2.0.0 Bye"));
      return false;
    }
    return say(reply_to(step, step.verb == "NOOP" ? "250 2.0.0 Ok" : "502 5.5.2 Unknown command"));
  }

  bool log_in(SmtpStep step) {
    const std::string mechanism = ascii_lower(step.argument.substr(0, step.argument.find(' ')));
    if (mechanism != "plain" && mechanism != "xoauth2") return say({"504 5.5.4 Use AUTH PLAIN or XOAUTH2"});
    std::optional<std::string> response = step.argument.substr(mechanism.size());
    if (response->empty()) response = say({"334 "}) ? peer_.read_line() : std::nullopt;
    if (!response) return false;
    const auto login = parse_smtp_login(mechanism, from_base64(*response).value_or(""));
    if (!login) return say({"501 5.5.2 Malformed login"});
    step.argument = *login;
    return say(reply_to(step, "235 2.7.0 Logged in"));
  }

  bool take_address(const SmtpStep& step) {
    if ((step.verb == "MAIL") == mail_.has_value()) return say({"503 5.5.1 Bad sequence of commands"});
    const SmtpReply reply = reply_to(step, "250 2.1.0 Ok");
    if (reply.text.starts_with('2') && mail_) {
      mail_->recipients.push_back(step.argument);
    } else if (reply.text.starts_with('2')) {
      mail_ = Mail{.from = step.argument};
    }
    return say(reply);
  }

  bool take_data(const SmtpStep& step) {
    if (!mail_ || mail_->recipients.empty()) return say({"503 5.5.1 No recipients"});
    Mail mail = std::move(*mail_);
    mail_.reset();
    const SmtpReply invitation = reply_to(step, "354 End with a dot");
    if (!say(invitation)) return false;
    if (!invitation.text.starts_with('3')) return true;
    if (!read_mail_data(peer_, mail)) return false;
    const SmtpReply reply = reply_to({.verb = "DOT"}, "250 2.0.0 Ok: queued");
    const bool refused = reply.text.starts_with('4') || reply.text.starts_with('5');
    if (!refused && receiver_.on_mail_) receiver_.on_mail_(mail);
    return say(reply);
  }

  std::string extensions() const {
    std::vector<std::string> lines = options_.extensions;
    lines.insert(lines.begin(), "localhost");
    if (offers_starttls()) lines.emplace_back("STARTTLS");
    std::string text;
    for (const std::string& line : lines)
      text += &line == &lines.back() ? "250 " + line : "250-" + line + "\r\n";
    return text;
  }

  SmtpReply reply_to(const SmtpStep& step, std::string usual) const {
    SmtpReply reply = receiver_.script_ ? receiver_.script_(step) : SmtpReply{};
    if (reply.text.empty() && !reply.stall && !reply.drop) reply.text = std::move(usual);
    return reply;
  }

  bool say(const SmtpReply& reply) {
    if (!reply.text.empty() && !peer_.write(reply.text + "\r\n")) return false;
    if (reply.stall) wait_until_closed(peer_);
    return !reply.stall && !reply.drop;
  }

  bool offers_starttls() const { return !options_.certificate_file.empty() && !encrypted_; }
  bool encrypt() {
    encrypted_ = start_tls(peer_, options_.certificate_file, options_.key_file);
    return encrypted_;
  }

  const SmtpReceiver& receiver_;
  const SmtpOptions& options_;
  Peer& peer_;
  bool encrypted_ = false;
  std::optional<Mail> mail_;
};

SmtpReceiver::SmtpReceiver(OnMail on_mail, Script script, SmtpOptions options)
    : on_mail_(std::move(on_mail)),
      script_(std::move(script)),
      options_(std::move(options)),
      server_([this](Peer& peer) { Conversation(*this, peer).run(); }, options_.port) {}

std::string SmtpReceiver::url() const {
  return fmt::format("{}://127.0.0.1:{}", options_.implicit_tls ? "smtps" : "smtp", port());
}

}  // namespace outbox::sandbox
