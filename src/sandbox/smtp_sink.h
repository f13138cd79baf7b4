// A mail server on 127.0.0.1 that accepts every mail, without TLS or a login.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sandbox/tcp_server.h"

namespace outbox::sandbox {

struct Mail {
  std::string from;
  std::vector<std::string> recipients;
  // As received, without the stuffed dots and the final dot.
  std::string data;
};

class SmtpSink {
 public:
  // Runs on many threads at once, after a mail's final dot and before the reply to it.
  using OnMail = std::function<void(const Mail&)>;

  // Throws Error if it can't listen.
  explicit SmtpSink(OnMail on_mail);

  std::string url() const { return "smtp://127.0.0.1:" + std::to_string(server_.port()); }

 private:
  TcpServer server_;
};

// Reads what follows DATA, up to the final dot. False if the connection ends first or the mail is too large.
bool read_mail_data(Peer& peer, Mail& mail);

}  // namespace outbox::sandbox
