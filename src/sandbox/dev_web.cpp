#include "sandbox/dev_web.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"
#include "os/files.h"
#include "os/listen.h"
#include "sandbox/private_outbox.h"
#include "store/tokens.h"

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

DevWeb::DevWeb(const std::string& program, const std::string& database_url, Port port) {
  const os::Address usual{"127.0.0.1", os::kUsualWebPort};
  // Another program may still take the port between the look and the start.
  if (port == Port::usual && is_free(usual) && start(program, database_url, usual.text())) return;
  if (!start(program, database_url, "127.0.0.1:0"))
    throw Error(Failure::failed, "`outbox web` did not start");
}

DevWeb::~DevWeb() {
  if (process_) process_->stop(SIGTERM, 2s);
}

bool DevWeb::start(const std::string& program, const std::string& database_url, const std::string& address) {
  // Our own environment may hold providers' secrets, and a real config's [web] is meant for another place.
  os::Pipe output = os::make_pipe();
  process_.emplace(
      os::ProcessOptions{.argv = {program, "web", "--json", "--config", "/dev/null", "--listen", address},
                         .env = bare_environment(database_url),
                         .inherit_env = false,
                         .out = output.write.get()});
  output.write.close();
  const auto ready = os::wait_readable(output.read.get(), 60s)
                         ? Json::try_parse(os::read_some(output.read.get(), "`outbox web`"))
                         : std::nullopt;
  // A failure is JSON too.
  if (!ready || (*ready)["event"] != "listening") return false;
  url_ = (*ready)["url"].text();
  return true;
}

void DevWeb::require_running() {
  if (const auto status = process_ ? process_->wait(0ms) : std::nullopt) {
    throw Error(Failure::failed, fmt::format("`outbox web` has stopped, with status {}", *status));
  }
}

std::string kept_token(store::Connection& owner, const std::string& path, const std::string& name,
                       const std::string& role) {
  std::string token = std::filesystem::exists(path) ? std::string(trim(os::read_file(path, 4096))) : "";
  try {
    store::act_as(owner, token);
    return token;
  } catch (const store::SqlError& error) {
    if (error.sqlstate() != "28000") throw;
  }
  const Json tokens = store::list_tokens(owner);
  for (const Json& each : tokens.items()) {
    if (each["name"] == name) store::revoke_token(owner, name);
  }
  token = store::create_token(owner, name, role);
  os::write_file(path, token + "\n");
  return token;
}

}  // namespace outbox::sandbox
