#include "sandbox/smtp_sink.h"

#include "core/text.h"

namespace outbox::sandbox {
namespace {

// Quoted-printable can triple a 25 MiB payload.
constexpr std::size_t kLargestMail = std::size_t{100} << 20U;

std::string bracketed_address(const std::string& command) {
  const std::size_t start = command.find('<') + 1;
  return command.substr(start, command.rfind('>') - start);
}

void serve_smtp(Peer& peer, const SmtpSink::OnMail& on_mail) {
  Mail mail;
  std::string reply = "220 localhost ESMTP Outbox sandbox";
  while (peer.write(reply + "\r\n")) {
    const auto line = peer.read_line();
    if (!line) return;
    const std::string verb = ascii_lower(line->substr(0, 4));
    reply = "250 Ok";
    if (verb == "ehlo") {
      reply = "250-localhost\r\n250-SMTPUTF8\r\n250 8BITMIME";
    } else if (verb == "mail") {
      mail = {.from = bracketed_address(*line)};
    } else if (verb == "rcpt") {
      mail.recipients.push_back(bracketed_address(*line));
    } else if (verb == "data" && !mail.recipients.empty()) {
      if (!peer.write("354 End with a dot\r\n") || !read_mail_data(peer, mail)) return;
      on_mail(mail);
      mail = {};
      reply = "250 2.0.0 Ok: queued";
    } else if (verb == "quit") {
      peer.write("221 2.0.0 Bye\r\n");
      return;
    } else if (verb != "helo" && verb != "rset" && verb != "noop") {
      reply = "503 5.5.1 Unexpected command";
    }
  }
}

}  // namespace

bool read_mail_data(Peer& peer, Mail& mail) {
  while (true) {
    const auto line = peer.read_line();
    if (!line || mail.data.size() > kLargestMail) return false;
    const bool starts_line = mail.data.empty() || mail.data.ends_with("\r\n");
    if (starts_line && *line == ".\r\n") return true;
    mail.data.append(*line, starts_line && line->starts_with('.') ? 1 : 0);
  }
}

SmtpSink::SmtpSink(OnMail on_mail)
    : server_([notify = std::move(on_mail)](Peer& peer) { serve_smtp(peer, notify); }) {}

}  // namespace outbox::sandbox
