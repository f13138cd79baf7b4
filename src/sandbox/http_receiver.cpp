#include "sandbox/http_receiver.h"

#include <fmt/core.h>

#include <charconv>

#include "core/text.h"

namespace outbox::sandbox {
namespace {

constexpr std::size_t kMostHttpHeaders = 200;
// The largest payload, with every byte percent-encoded, fits.
constexpr std::size_t kMostHttpBodyBytes = 128U << 20U;

bool read_http_headers(Peer& peer, HttpHeaders& headers) {
  while (headers.size() <= kMostHttpHeaders) {
    const auto line = peer.read_line();
    if (!line) return false;
    const std::string_view text = trim(*line);
    if (text.empty()) return true;
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) return false;
    headers.emplace_back(ascii_lower(text.substr(0, colon)), trim(text.substr(colon + 1)));
  }
  return false;
}

// False if the connection is to end.
bool write_http_reply(Peer& peer, const HttpReply& reply) {
  if (reply.drop) return false;
  std::string text = fmt::format("HTTP/1.1 {} \r\n", reply.status);
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  if (reply.status != 204) text += fmt::format("Content-Length: {}\r\n", reply.body.size());
  text += "\r\n";
  text.append(reply.body, 0, reply.truncate ? reply.body.size() / 2 : reply.body.size());
  if ((reply.truncate || !reply.stall) && !peer.write(text)) return false;
  if (reply.stall) peer.wait_until_closed();
  return !reply.stall && !reply.truncate;
}

}  // namespace

std::optional<std::string> HttpRequest::header(std::string_view name) const {
  for (const auto& [candidate, value] : headers) {
    if (candidate == name) return value;
  }
  return std::nullopt;
}

std::optional<HttpRequest> read_http_request(Peer& peer) {
  const auto line = peer.read_line();
  if (!line) return std::nullopt;
  const auto words = split(trim(*line), ' ');
  if (words.size() != 3 || !words[2].starts_with("HTTP/1.")) return std::nullopt;
  HttpRequest request{.method = std::string(words[0]), .target = std::string(words[1])};
  if (!read_http_headers(peer, request.headers) || request.header("transfer-encoding")) return std::nullopt;

  const std::string digits = request.header("content-length").value_or("0");
  std::size_t length = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), length);
  if (error != std::errc() || *end != '\0' || length > kMostHttpBodyBytes) return std::nullopt;
  if (request.header("expect")) peer.write("HTTP/1.1 100 Continue\r\n\r\n");
  auto body = peer.read(length);
  if (!body) return std::nullopt;
  request.body = std::move(*body);
  return request;
}

HttpReceiver::HttpReceiver(Handler handler, HttpReceiverOptions options)
    : handler_(std::move(handler)),
      options_(std::move(options)),
      server_([this](Peer& peer) { serve(peer); }, options_.port) {}

std::string HttpReceiver::url() const {
  return fmt::format("{}://127.0.0.1:{}", options_.certificate_file.empty() ? "http" : "https", port());
}

void HttpReceiver::serve(Peer& peer) const {
  if (!options_.certificate_file.empty() && !peer.start_tls(options_.certificate_file, options_.key_file)) {
    return;
  }
  while (const auto request = read_http_request(peer)) {
    if (!write_http_reply(peer, handler_(*request))) return;
    if (ascii_lower(request->header("connection").value_or("")) == "close") return;
  }
}

}  // namespace outbox::sandbox
