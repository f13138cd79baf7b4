#include "esmtp/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/crypto.h"
#include "core/text.h"

namespace outbox::esmtp {
namespace {

// The first word in lower case, and the rest.
std::pair<std::string, std::string_view> split_first_word(std::string_view line) {
  const std::size_t space = std::min(line.find(' '), line.size());
  return {ascii_lower(line.substr(0, space)), trim(line.substr(space))};
}

// What follows an HTTP request's line or a mail's header is someone's text, and mustn't be run as commands.
bool is_not_smtp(std::string_view verb) {
  return verb == "get" || verb == "post" || verb == "connect" || verb == "bdat" ||
         verb.find(':') != std::string_view::npos;
}

}  // namespace

Session::Session(Options options) : options_(std::move(options)) {
  say({220, "", options_.host + " ESMTP Outbox"});
}

void Session::receive(std::string_view bytes) {
  if (need_ == Need::tls || need_ == Need::close) return;
  input_ += bytes;
  read_buffered();
}

void Session::answer(const Reply& reply) {
  const Need answered = need_;
  if (answered != Need::login_check && answered != Need::mail_answer) return;
  need_ = Need::input;
  if (answered == Need::mail_answer) {
    if (reply.status == kBadCredentials) log_out();
    end_message(reply);
  } else if (reply.code == 235) {
    logged_in_ = true;
    say(reply);
  } else {
    refuse_login(reply);
  }
  read_buffered();
}

void Session::refuse_message(Reply reply) {
  std::string().swap(mail_.message);
  if (need_ == Need::mail_answer) return answer(reply);
  if (expect_ == Expect::message) message_refusal_ = std::move(reply);
}

void Session::close(const Reply& reply) {
  if (need_ == Need::close) return;
  say(reply);
  need_ = Need::close;
}

void Session::read_buffered() {
  std::string_view input = input_;
  while (need_ == Need::input && !input.empty()) {
    if (expect_ == Expect::message) {
      read_message(input);
    } else if (!read_line(input)) {
      break;
    }
  }
  // Whatever came after STARTTLS came in the clear, and anyone on the path could have added it (RFC 3207 6).
  input_.erase(0, need_ == Need::tls ? input_.size() : input_.size() - input.size());
}

// False if the line isn't complete yet.
bool Session::read_line(std::string_view& input) {
  const std::size_t end = input.find('\n');
  if (expect_ == Expect::end_of_long_line) {
    input.remove_prefix(end == std::string_view::npos ? input.size() : end + 1);
    if (end != std::string_view::npos) expect_ = Expect::command;
    return true;
  }
  if (std::min(end, input.size()) >= kLongestLineBytes) {
    const bool in_login = expect_ != Expect::command || ascii_lower(input.substr(0, 5)) == "auth ";
    expect_ = Expect::end_of_long_line;
    refuse({500, in_login ? "5.5.6" : "5.5.2", fmt::format("A line may have {} bytes", kLongestLineBytes)});
    return true;
  }
  if (end == std::string_view::npos) return false;

  std::string_view line = input.substr(0, end);
  input.remove_prefix(end + 1);
  if (++commands_ > kMostCommands) {
    close({421, "4.7.0", "Too many commands without a mail"});
  } else if (!line.ends_with('\r') || line.find('\r') != line.size() - 1) {
    expect_ = Expect::command;
    refuse({500, "5.5.2", "A line must end in CRLF, and have no other CR"});
  } else {
    line.remove_suffix(1);
    expect_ == Expect::command ? run_command(line) : continue_login(line);
  }
  return true;
}

void Session::read_message(std::string_view& input) {
  const bool ended = data_.read(input, mail_.message);
  if (!message_refusal_ && mail_.message.size() > options_.most_message_bytes) refuse_message(too_large());
  if (message_refusal_) mail_.message.clear();
  if (!ended) return;
  expect_ = Expect::command;
  if (message_refusal_) return end_message(*message_refusal_);
  need_ = Need::mail_answer;
}

void Session::run_command(std::string_view line) {
  const auto [verb, argument] = split_first_word(line);
  if (is_not_smtp(verb)) return close({421, "4.7.0", "That is not an SMTP command of this server"});
  if (verb == "ehlo") return greet(Greeting::ehlo, argument);
  if (verb == "helo") return greet(Greeting::helo, argument);
  if (verb == "noop") return say({250, "2.0.0", "Ok"});
  if (verb == "quit") return close({221, "2.0.0", "Bye"});
  if (verb == "starttls") return start_tls(argument);
  if (lacks_tls()) return refuse({530, "5.7.0", "Must issue a STARTTLS command first"});
  if (verb == "auth") return start_login(argument);
  if (verb == "rset") {
    reset_transaction();
    return say({250, "2.0.0", "Ok"});
  }
  if (verb == "expn" || verb == "help" || verb == "etrn") return refuse({502, "5.5.1", "Not implemented"});
  if (verb != "mail" && verb != "rcpt" && verb != "data" && verb != "vrfy") {
    return refuse({500, "5.5.2", "Unknown command"});
  }
  if (options_.needs_login && !logged_in_) {
    return refuse(
        {530, "5.7.0", "Authentication required: log in with a destination's name and an agent's token"});
  }
  if (verb == "mail") return start_mail(argument);
  if (verb == "rcpt") return add_recipient(argument);
  if (verb == "data") return start_message(argument);
  say({252, "2.0.0", "Addresses are checked with the message"});
}

void Session::greet(Greeting greeting, std::string_view name) {
  if (name.empty()) return refuse({501, "5.5.4", "Syntax: EHLO hostname"});
  reset_transaction();
  greeting_ = greeting;
  if (greeting == Greeting::helo) return say({250, "", options_.host});
  output_ +=
      fmt::format("250-{}\r\n250-PIPELINING\r\n250-SIZE {}\r\n", options_.host, options_.most_message_bytes);
  if (options_.tls != Options::Tls::none && !encrypted_) output_ += "250-STARTTLS\r\n";
  if (options_.needs_login && !lacks_tls()) output_ += "250-AUTH PLAIN LOGIN\r\n";
  output_ += "250-ENHANCEDSTATUSCODES\r\n250-8BITMIME\r\n250 SMTPUTF8\r\n";
}

void Session::start_tls(std::string_view argument) {
  if (options_.tls == Options::Tls::none) return refuse({502, "5.5.1", "This server has no certificate"});
  if (encrypted_) return refuse({503, "5.5.1", "TLS is already active"});
  if (!argument.empty()) return refuse({501, "5.5.4", "Syntax: STARTTLS"});
  say({220, "2.0.0", "Ready to start TLS"});
  // Nothing that was said in the clear counts afterwards (RFC 3207 4.2).
  reset_transaction();
  log_out();
  greeting_ = Greeting::none;
  encrypted_ = true;
  need_ = Need::tls;
}

void Session::start_login(std::string_view argument) {
  if (!options_.needs_login) return refuse({502, "5.5.1", "This server takes no login"});
  if (greeting_ != Greeting::ehlo) return refuse({503, "5.5.1", "Send EHLO first"});
  if (logged_in_) return refuse({503, "5.5.1", "Already logged in"});
  const auto [mechanism, response] = split_first_word(argument);
  if (mechanism.empty()) return refuse({501, "5.5.4", "Syntax: AUTH mechanism"});
  if (mechanism != "plain" && mechanism != "login") return refuse({504, "5.5.4", "Use AUTH PLAIN or LOGIN"});
  expect_ = mechanism == "plain" ? Expect::plain_response : Expect::user_name;
  if (!response.empty()) return continue_login(response);
  say({334, "", mechanism == "plain" ? "" : to_base64("Username:")});
}

void Session::continue_login(std::string_view line) {
  const Expect expected = std::exchange(expect_, Expect::command);
  if (line == "*") return refuse({501, "5.7.0", "Login cancelled"});
  auto response = decode_response(line);
  if (!response) return refuse_login({501, "5.5.2", "That is not base64"});
  if (expected == Expect::user_name) {
    login_.user = std::move(*response);
    expect_ = Expect::password;
    return say({334, "", to_base64("Password:")});
  }
  if (expected == Expect::password) {
    login_.password = std::move(*response);
  } else if (auto plain = parse_plain(*response)) {
    login_ = std::move(*plain);
  } else {
    return refuse_login(
        {535, kBadCredentials, "PLAIN takes a user name and a password, and no other identity"});
  }
  need_ = Need::login_check;
}

void Session::refuse_login(const Reply& reply) {
  log_out();
  refuse(reply);
  if (reply.code >= 500 && ++failed_logins_ == kMostFailedLogins)
    close({421, "4.7.0", "Too many failed logins"});
}

void Session::start_mail(std::string_view argument) {
  if (greeting_ == Greeting::none) return refuse({503, "5.5.1", "Send EHLO first"});
  if (in_transaction_) return refuse({503, "5.5.1", "A mail has already begun"});
  auto path = parse_path(argument, "from:");
  if (!path) return refuse({501, "5.1.7", "Syntax: MAIL FROM:<address>"});
  for (const std::string& parameter : path->parameters) {
    if (const auto refusal = refusal_of_parameter(parameter)) return refuse(*refusal);
  }
  mail_.sender = std::move(path->address);
  in_transaction_ = true;
  say({250, "2.1.0", "Ok"});
}

std::optional<Reply> Session::refusal_of_parameter(std::string_view parameter) const {
  if (parameter.starts_with("size=")) {
    const std::string_view digits = parameter.substr(5);
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
      return Reply{501, "5.5.4", "SIZE must be a number"};
    }
    const auto bytes = parse_number<std::size_t>(digits);
    return bytes && *bytes <= options_.most_message_bytes ? std::nullopt : std::optional(too_large());
  }
  // AUTH= names who first submitted the mail, which a server is free not to believe (RFC 4954 5).
  if (parameter == "body=7bit" || parameter == "body=8bitmime" || parameter == "smtputf8" ||
      parameter.starts_with("auth=")) {
    return std::nullopt;
  }
  return Reply{555, "5.5.4", "MAIL takes only SIZE, BODY=7BIT, BODY=8BITMIME, SMTPUTF8 and AUTH"};
}

void Session::add_recipient(std::string_view argument) {
  if (!in_transaction_) return refuse({503, "5.5.1", "Send MAIL first"});
  auto path = parse_path(argument, "to:");
  if (!path || path->address.empty()) return refuse({501, "5.1.3", "Syntax: RCPT TO:<address>"});
  if (!path->parameters.empty()) return refuse({555, "5.5.4", "RCPT takes no parameters"});
  // It counts as no error: the client is to send the rest in another mail (RFC 5321 4.5.3.1.10).
  if (mail_.recipients.size() == kMostRecipients) return say({452, "4.5.3", "Too many recipients"});
  mail_.recipients.push_back(std::move(path->address));
  say({250, "2.1.5", "Ok"});
}

void Session::start_message(std::string_view argument) {
  if (!in_transaction_) return refuse({503, "5.5.1", "Send MAIL first"});
  if (mail_.recipients.empty()) return refuse({554, "5.5.1", "No valid recipients"});
  if (!argument.empty()) return refuse({501, "5.5.4", "Syntax: DATA"});
  expect_ = Expect::message;
  say({354, "", "End data with <CR><LF>.<CR><LF>"});
}

void Session::end_message(const Reply& reply) {
  say(reply);
  reset_transaction();
  ++messages_;
  errors_ = 0;
  commands_ = 0;
}

void Session::reset_transaction() {
  take_mail();  // unlike an assignment, this frees the message's memory
  message_refusal_.reset();
  in_transaction_ = false;
}

void Session::log_out() {
  login_ = {};
  logged_in_ = false;
}

void Session::refuse(const Reply& reply) {
  say(reply);
  if (++errors_ == kMostErrors) close({421, "4.7.0", "Too many errors"});
}

Reply Session::too_large() const {
  return {552, "5.3.4", fmt::format("A message may have {} bytes", options_.most_message_bytes)};
}

}  // namespace outbox::esmtp
