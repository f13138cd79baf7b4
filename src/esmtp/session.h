// The server's side of one SMTP session (RFC 5321, 6409), with PIPELINING, SIZE, 8BITMIME, SMTPUTF8,
// ENHANCEDSTATUSCODES, STARTTLS and AUTH.
//
// It is a state machine with no socket, clock or database. Its owner passes it what the client sends, sends
// what take_output() gives, and then does what need() says. While it needs anything but input, further
// commands wait in its buffer, so replies keep their order. No reply of its own repeats what the client sent,
// which might be a password.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "esmtp/arguments.h"
#include "esmtp/data_reader.h"
#include "esmtp/reply.h"

namespace outbox::esmtp {

struct Options {
  enum class Tls { none, offered, required };

  std::string host;
  std::size_t most_message_bytes = 0;
  Tls tls = Tls::none;
  // Without this, AUTH isn't offered.
  bool needs_login = true;
};

struct Mail {
  std::string sender;
  std::vector<std::string> recipients;
  // As received, without the stuffed dots and the final dot.
  std::string message;
};

// The status of a reply that refuses the login's password.
inline constexpr const char* kBadCredentials = "5.7.8";

class Session {
 public:
  enum class Need {
    input,        // call receive()
    login_check,  // check login(), and call answer()
    mail_answer,  // deal with take_mail(), and call answer()
    tls,          // start TLS, and call tls_started()
    close,
  };

  static constexpr std::size_t kLongestLineBytes = 2048;
  static constexpr std::size_t kMostRecipients = 1000;
  static constexpr int kMostFailedLogins = 3;
  // Both are counted anew after each message.
  static constexpr int kMostErrors = 20;
  static constexpr int kMostCommands = 2500;

  // The greeting is its first output.
  explicit Session(Options options);

  Need need() const { return need_; }
  std::string take_output() { return std::exchange(output_, {}); }
  void receive(std::string_view bytes);

  const Login& login() const { return login_; }
  Mail take_mail() { return std::exchange(mail_, {}); }
  // 235 accepts a login. A reply to a mail with kBadCredentials ends the login.
  void answer(const Reply& reply);
  void tls_started() { need_ = Need::input; }

  // Drops the message that is being read or has just been, and gives `reply` after its final dot.
  void refuse_message(Reply reply);
  // Ends the session with a last reply, which should be a 421.
  void close(const Reply& reply);

  bool logged_in() const { return logged_in_; }
  // From an accepted MAIL until the reply to its message.
  bool in_transaction() const { return in_transaction_; }
  std::size_t message_bytes() const { return mail_.message.size(); }
  // How many messages have had their reply.
  std::size_t messages() const { return messages_; }

 private:
  enum class Expect { command, plain_response, user_name, password, message, end_of_long_line };
  enum class Greeting { none, helo, ehlo };

  void read_buffered();
  bool read_line(std::string_view& input);
  void read_message(std::string_view& input);
  void run_command(std::string_view line);
  void greet(Greeting greeting, std::string_view name);
  void start_tls(std::string_view argument);
  void start_login(std::string_view argument);
  void continue_login(std::string_view line);
  void refuse_login(const Reply& reply);
  void start_mail(std::string_view argument);
  std::optional<Reply> refusal_of_parameter(std::string_view parameter) const;
  void add_recipient(std::string_view argument);
  void start_message(std::string_view argument);
  void end_message(const Reply& reply);
  void reset_transaction();
  void log_out();

  void say(const Reply& reply) { output_ += reply_lines(reply); }
  // The same, and counts it as an error.
  void refuse(const Reply& reply);
  Reply too_large() const;
  bool lacks_tls() const { return options_.tls == Options::Tls::required && !encrypted_; }

  Options options_;
  std::string input_;
  std::string output_;
  Login login_;
  Mail mail_;
  std::optional<Reply> message_refusal_;
  std::size_t messages_ = 0;
  DataReader data_;
  Need need_ = Need::input;
  Expect expect_ = Expect::command;
  Greeting greeting_ = Greeting::none;
  int failed_logins_ = 0;
  int errors_ = 0;
  int commands_ = 0;
  bool encrypted_ = false;
  bool logged_in_ = false;
  bool in_transaction_ = false;
};

}  // namespace outbox::esmtp
