#include "sandbox/web_process.h"

#include "core/json.h"
#include "curl/url.h"
#include "sandbox/private_outbox.h"

namespace outbox::sandbox {
namespace {

bool is_free(const os::Address& address) {
  try {
    os::listen_on(address);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

WebProcess::WebProcess(const std::string& program, const std::string& database_url,
                       const std::optional<os::Address>& listen, std::optional<std::string> config_path,
                       SmtpListen smtp)
    : config_path_(std::move(config_path)), smtp_(std::move(smtp)) {
  const std::string fallback = listen ? "127.0.0.1:0" : "";
  const std::string wanted = listen && is_free(*listen) ? listen->text() : fallback;
  if (!is_free(smtp_.address)) smtp_.address.port = 0;
  // Another program may still take a port between the check and the start.
  if ((wanted != fallback || smtp_.address.port != 0) && start(program, database_url, wanted)) return;
  smtp_.address.port = 0;
  if (!start(program, database_url, fallback)) throw Failed("`outbox web` did not start");
}

WebProcess::~WebProcess() {
  if (process_) process_->stop(SIGTERM, 2s);
}

bool WebProcess::start(const std::string& program, const std::string& database_url,
                       const std::string& address) {
  os::Environment env = bare_environment(database_url);
  env["NOTIFY_SOCKET"] = std::nullopt;
  std::vector<std::string> argv{program, "web", "--json", "--config", config_path_.value_or("/dev/null")};
  if (!address.empty()) argv.insert(argv.end(), {"--listen", address});
  argv.insert(argv.end(), {"--smtp-listen", smtp_.address.text()});
  if (!smtp_.key.empty()) {
    argv.insert(argv.end(), {"--smtp-certificate", smtp_.certificate, "--smtp-key", smtp_.key});
  }
  os::Pipe output = os::make_pipe();
  process_.emplace(os::ProcessOptions{
      .argv = argv, .env = env, .inherit_env = config_path_.has_value(), .out = output.write.get()});
  output.write.close();
  const auto ready = os::wait_readable(output.read.get(), 60s)
                         ? Json::try_parse(os::read_some(output.read.get(), "`outbox web`"))
                         : std::nullopt;
  // A child that fails prints JSON too, so check the event.
  if (!ready || (*ready)["event"] != "listening") return false;
  url_ = (*ready)["url"].text();
  smtp_.address.port = static_cast<int>((*ready)["smtp_port"].integer());
  return true;
}

std::string WebProcess::smtp_url(std::string_view destination, std::string_view token) const {
  return fmt::format("smtp://{}:{}@{}", curl::percent_encode(destination), curl::percent_encode(token),
                     smtp_.address.text());
}

void WebProcess::require_running() {
  if (const auto status = process_ ? process_->wait(0ms) : std::nullopt) {
    throw Failed("`outbox web` has stopped, with status {}", *status);
  }
}

}  // namespace outbox::sandbox
