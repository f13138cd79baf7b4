#include "support/web.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>

#include "core/text.h"
#include "store/tokens.h"

namespace outbox::test {
namespace {

std::string joined_chunks(const std::string& chunks) {
  std::string body;
  for (std::size_t at = 0; at < chunks.size();) {
    const std::size_t size = std::stoul(chunks.substr(at, 16), nullptr, 16);
    if (size == 0) return body;
    at = chunks.find("\r\n", at) + 2;
    body.append(chunks, at, size);
    at += size + 2;
  }
  throw std::runtime_error("the chunked body was cut short");
}

}  // namespace

std::string WebReply::header(const std::string& name) const {
  const std::string start = ascii_lower(name) + ":";
  for (const std::string_view line : split(head, '\n')) {
    if (ascii_lower(line).starts_with(start)) return std::string(trim(line.substr(start.size())));
  }
  return {};
}

Wire::Wire(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    os::throw_errno("connect to", "outbox web");
  }
}

bool Wire::send(std::string_view bytes) const {
  return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool Wire::answered(Duration limit) const {
  return os::wait_readable(socket_.get(), limit);
}

WebReply Wire::reply() const {
  std::string all;
  std::array<char, 65536> buffer{};
  for (ssize_t got = 1; got > 0;) {
    if (!answered(kPatience))
      throw std::runtime_error("the connection stays open after: " + all.substr(0, 500));
    got = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (got > 0) all.append(buffer.data(), static_cast<std::size_t>(got));
  }
  const std::size_t gap = all.find("\r\n\r\n");
  if (gap == std::string::npos) return {};
  WebReply reply{std::stoi(all.substr(9, 3)), all.substr(0, gap), all.substr(gap + 4)};
  if (reply.header("transfer-encoding") == "chunked") reply.body = joined_chunks(reply.body);
  return reply;
}

Web::Web(const std::string& owner_url, const std::string& web_url, std::vector<std::string> arguments,
         const RunOptions& options) {
  store::Connection owner(owner_url);
  if (store::list_tokens(owner).items().empty()) {
    agent = store::create_token(owner, "robot", "agent");
    reviewer = store::create_token(owner, "rhea", "reviewer");
  }
  arguments.insert(arguments.begin(), {"web", "--listen", "127.0.0.1:0", "--database", web_url});
  const std::string ready = "listening on http://127.0.0.1:";
  Daemon& started = daemon_.emplace(arguments, options);
  if (!started.wait_for_output(ready)) throw std::runtime_error("web didn't start: " + started.output());
  const std::string output = started.output();
  port_ = std::stoi(output.substr(output.find(ready) + ready.size()));
}

std::string Web::head(const std::string& token, const std::string& request,
                      const HeaderLines& headers) const {
  std::string text =
      fmt::format("{} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nConnection: close\r\n", request, port_);
  if (!token.empty()) text += "Authorization: Bearer " + token + "\r\n";
  for (const std::string& line : headers) text += line + "\r\n";
  return text + "\r\n";
}

WebReply Web::call(const std::string& token, const std::string& request, const std::string& body,
                   HeaderLines headers) const {
  if (!body.empty()) headers.push_back("Content-Length: " + std::to_string(body.size()));
  const Wire wire(port_);
  wire.send(head(token, request, headers) + body);
  return wire.reply();
}

}  // namespace outbox::test
