#include "sandbox/http_sink.h"

#include <fmt/core.h>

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

void serve_http(Peer& peer, const HttpSink::Handler& handler) {
  while (const auto request = read_http_request(peer)) {
    const JsonReply reply = handler(*request);
    const std::string body = reply.body.dump();
    const std::string text =
        fmt::format("HTTP/1.1 {} \r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                    reply.status, body.size(), body);
    if (!peer.write(text) || request->asks_to_close()) return;
  }
}

}  // namespace

bool HttpRequest::asks_to_close() const {
  return ascii_lower(header("connection").value_or("")) == "close";
}

std::optional<std::string> HttpRequest::header(std::string_view name) const {
  const std::string* value = find_header(headers, name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<HttpRequest> read_http_request(Peer& peer) {
  const auto line = peer.read_line();
  if (!line) return std::nullopt;
  const auto words = split(trim(*line), ' ');
  if (words.size() != 3 || !words[2].starts_with("HTTP/1.")) return std::nullopt;
  HttpRequest request{.method = std::string(words[0]), .target = std::string(words[1])};
  if (!read_http_headers(peer, request.headers) || request.header("transfer-encoding")) return std::nullopt;

  const auto length = parse_number<std::size_t>(request.header("content-length").value_or("0"));
  if (!length || *length > kMostHttpBodyBytes) return std::nullopt;
  if (request.header("expect")) peer.write("HTTP/1.1 100 Continue\r\n\r\n");
  auto body = peer.read(*length);
  if (!body) return std::nullopt;
  request.body = std::move(*body);
  return request;
}

HttpSink::HttpSink(Handler handler)
    : server_([answer = std::move(handler)](Peer& peer) { serve_http(peer, answer); }) {}

}  // namespace outbox::sandbox
