// A mail server on 127.0.0.1 that takes whatever it is sent, unless a script says otherwise.
//
// A mail counts only at its final dot. Both callbacks run on the connections' threads, several at once.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sandbox/smtp_sink.h"
#include "support/peer.h"

namespace outbox::sandbox {

// A point at which the server is about to answer.
struct SmtpStep {
  // "CONNECT" before the greeting, a command in upper case ("EHLO", "AUTH", "MAIL", "RCPT", "DATA", ...),
  // or "DOT" after the final dot.
  std::string verb;
  // The address for MAIL and RCPT, "user:password" or "user:token" for AUTH, otherwise the rest of the
  // command.
  std::string argument;
  // The command as it came, without its line end.
  std::string line;
};

// The default is the usual answer. At "DOT" the mail is kept unless `text` begins with 4 or 5.
struct SmtpReply {
  // One line, or several joined by CRLF.
  std::string text;
  // Say nothing until the client leaves.
  bool stall = false;
  // Close the connection, after `text` if there is any.
  bool drop = false;
};

struct SmtpOptions {
  int port = 0;
  // Announced in the answer to EHLO. Any login by PLAIN or XOAUTH2 is accepted, unless the script refuses it.
  std::vector<std::string> extensions = {"AUTH PLAIN", "SMTPUTF8", "8BITMIME"};
  // PEM files. With them it offers STARTTLS, or begins with TLS if `implicit_tls` is set.
  std::string certificate_file;
  std::string key_file;
  bool implicit_tls = false;
};

class SmtpReceiver {
 public:
  using OnMail = std::function<void(const Mail&)>;
  using Script = std::function<SmtpReply(const SmtpStep&)>;

  // `on_mail` returns before the client hears the answer. Throws Error if it can't listen.
  explicit SmtpReceiver(OnMail on_mail, Script script = {}, SmtpOptions options = {});

  std::string url() const;
  int port() const { return server_.port(); }
  int connections() const { return server_.connections(); }

 private:
  class Conversation;

  OnMail on_mail_;
  Script script_;
  SmtpOptions options_;
  TcpServer server_;  // last, so that its threads end first
};

}  // namespace outbox::sandbox
