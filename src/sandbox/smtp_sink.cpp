#include "sandbox/smtp_sink.h"

#include "esmtp/session.h"

namespace outbox::sandbox {
namespace {

// Quoted-printable can triple a 25 MiB payload.
constexpr std::size_t kLargestMail = std::size_t{100} << 20U;

void serve_smtp(Peer& peer, const SmtpSink::OnMail& on_mail) {
  using Need = esmtp::Session::Need;
  esmtp::Session session({.host = "localhost", .most_message_bytes = kLargestMail, .needs_login = false});
  while (peer.write(session.take_output()) && session.need() != Need::close) {
    if (session.need() == Need::mail_answer) {
      esmtp::Mail mail = session.take_mail();
      on_mail({std::move(mail.sender), std::move(mail.recipients), std::move(mail.message)});
      session.answer({250, "2.0.0", "Ok: queued"});
    } else if (const auto line = peer.read_line()) {
      session.receive(*line);
    } else {
      return;
    }
  }
}

}  // namespace

bool read_mail_data(Peer& peer, Mail& mail) {
  for (esmtp::DataReader reader;;) {
    const auto line = peer.read_line();
    if (!line || mail.data.size() > kLargestMail) return false;
    std::string_view input = *line;
    if (reader.read(input, mail.data)) return true;
  }
}

SmtpSink::SmtpSink(OnMail on_mail)
    : server_([notify = std::move(on_mail)](Peer& peer) { serve_smtp(peer, notify); }) {}

}  // namespace outbox::sandbox
