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

WebProcess::WebProcess(const std::string& program, const std::string& database_url, Port port,
                       std::optional<std::string> config_path)
    : config_path_(std::move(config_path)) {
  const os::Address usual{"127.0.0.1", os::kUsualWebPort};
  // Another program may still take the port between the check and the start.
  if (port == Port::usual && is_free(usual) && start(program, database_url, usual.text())) return;
  if (!start(program, database_url, port == Port::configured ? "" : "127.0.0.1:0"))
    throw Failed("`outbox web` did not start");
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
  return true;
}

std::string WebProcess::smtp_url(std::string_view destination, std::string_view token) const {
  return fmt::format("smtp://{}:{}@{}", curl::percent_encode(destination), curl::percent_encode(token),
                     smtp_address_.text());
}

void WebProcess::require_running() {
  if (const auto status = process_ ? process_->wait(0ms) : std::nullopt) {
    throw Failed("`outbox web` has stopped, with status {}", *status);
  }
}

}  // namespace outbox::sandbox
