#include "support/http_receiver.h"

#include <fmt/core.h>

namespace outbox::sandbox {
namespace {

// False if the connection is to end.
bool write_http_reply(Peer& peer, const HttpReply& reply) {
  if (reply.drop) return false;
  std::string text = fmt::format("HTTP/1.1 {} \r\n", reply.status);
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  if (reply.status != 204) text += fmt::format("Content-Length: {}\r\n", reply.body.size());
  text += "\r\n";
  text.append(reply.body, 0, reply.truncate ? reply.body.size() / 2 : reply.body.size());
  if ((reply.truncate || !reply.stall) && !peer.write(text)) return false;
  if (reply.stall) wait_until_closed(peer);
  return !reply.stall && !reply.truncate;
}

}  // namespace

HttpReceiver::HttpReceiver(Handler handler, HttpReceiverOptions options)
    : handler_(std::move(handler)),
      options_(std::move(options)),
      server_([this](Peer& peer) { serve(peer); }, options_.port) {}

std::string HttpReceiver::url() const {
  return fmt::format("{}://127.0.0.1:{}", options_.certificate_file.empty() ? "http" : "https", port());
}

void HttpReceiver::serve(Peer& peer) const {
  if (!options_.certificate_file.empty() && !start_tls(peer, options_.certificate_file, options_.key_file)) {
    return;
  }
  while (const auto request = read_http_request(peer)) {
    if (!write_http_reply(peer, handler_(*request))) return;
    if (request->asks_to_close()) return;
  }
}

}  // namespace outbox::sandbox
