// The real `outbox web` on a free port, and a client that sends exactly the bytes that it is given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json.h"
#include "os/descriptor.h"
#include "support/database.h"
#include "support/program.h"

namespace outbox::test {

// Header lines, without their ends: "Origin: http://example.com".
using HeaderLines = std::vector<std::string>;

struct WebReply {
  int status = 0;  // 0 if the connection ended without one
  std::string head;
  std::string body;

  // Empty if there is none.
  std::string header(const std::string& name) const;
  Json json() const { return Json::parse(body); }
};

// One connection to 127.0.0.1.
class Wire {
 public:
  // Throws Error if it is refused.
  explicit Wire(int port);

  // False if the server has closed it.
  bool send(std::string_view bytes) const;
  // Whether anything has come, or the server has closed it.
  bool answered(Duration limit = 0ms) const;
  // Reads until the server closes it. Throws if that takes too long, or a chunked body is cut short.
  WebReply reply() const;

 private:
  os::Descriptor socket_;
};

class Web {
 public:
  // Returns once it listens. It has made the tokens `agent` ("robot") and `reviewer` ("rhea"), unless the
  // database has tokens already.
  explicit Web(const Database& database, std::vector<std::string> arguments = {},
               const RunOptions& options = {})
      : Web(database.url(), database.url("web"), std::move(arguments), options) {}
  Web(const std::string& owner_url, const std::string& web_url, std::vector<std::string> arguments = {},
      const RunOptions& options = {});

  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  Daemon& daemon() { return *daemon_; }

  // `request` is a method and a target: "GET /v1/status". An empty `token` sends none.
  WebReply call(const std::string& token, const std::string& request, const std::string& body = "",
                HeaderLines headers = {}) const;
  // The head that call() sends, but for the body's length.
  std::string head(const std::string& token, const std::string& request,
                   const HeaderLines& headers = {}) const;

  std::string agent;
  std::string reviewer;

 private:
  std::optional<Daemon> daemon_;
  int port_ = 0;
};

}  // namespace outbox::test
