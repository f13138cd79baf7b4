// Runs `outbox web` as a child process of `dev` or `drill`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/listen.h"
#include "os/process.h"

namespace outbox::sandbox {

// Where it takes SMTP submissions. That is on loopback.
struct SmtpListen {
  os::Address address{"127.0.0.1", 0};
  // Paths, for STARTTLS; both or neither.
  std::string certificate;
  std::string key;
};

class WebProcess {
 public:
  // Returns once it listens. Falls back to any free port if `listen`, or the address for SMTP, is taken. With
  // no `listen` it must have the config's address. Throws Error. Without `config_path` it gets neither a
  // config nor our environment, which may hold providers' secrets.
  WebProcess(const std::string& program, const std::string& database_url,
             const std::optional<os::Address>& listen, std::optional<std::string> config_path = {},
             SmtpListen smtp = {});
  ~WebProcess();

  const std::string& url() const { return url_; }
  int smtp_port() const { return smtp_.address.port; }
  // With the login in it.
  std::string smtp_url(std::string_view destination, std::string_view token) const;
  // Throws Error if it has ended.
  void require_running();

 private:
  bool start(const std::string& program, const std::string& database_url, const std::string& address);

  std::optional<std::string> config_path_;
  std::optional<os::Process> process_;
  std::string url_;
  SmtpListen smtp_;
};

}  // namespace outbox::sandbox
