#include "dev/dev.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/embedded.h"
#include "core/text.h"
#include "os/files.h"
#include "sandbox/private_outbox.h"
#include "store/connection.h"
#include "store/mail_destinations.h"
#include "store/migrate.h"
#include "store/tokens.h"

namespace outbox::dev {
namespace {

std::string dev_file(const char* name) {
  return fmt::format(".outbox/{}", name);
}

// Commands and agents in this folder find a running `dev` through these files.
void remove_discovery_files() {
  std::error_code absent;
  for (const char* name : {"database-url", "config-path", "state-path", "agent-url", "web-url", "agent-token",
                           "smtp-url", "example-agent"}) {
    std::filesystem::remove(dev_file(name), absent);
  }
}

// Reuses the token in the file `path` if it is still valid, so that a browser stays signed in over a restart.
// Otherwise it creates a token, and saves it there.
std::string load_or_create_token(store::Connection& owner, const std::string& path, const std::string& name,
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

}  // namespace

std::string shell_word(const std::string& text) {
  constexpr const char* kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
  if (text.find_first_not_of(kPlain) == std::string::npos) return text;
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

Dev::Dev(DevTarget target) : data_folder_(dev_file(target == DevTarget::local ? "local" : "real")) {
  os::make_private_folder(dev_file(""));
  lock_ = os::lock_folder(dev_file(""), 1s);
  if (!lock_) {
    throw Busy("`outbox dev` is already running in {}: stop it, or use another folder",
               std::filesystem::current_path().string());
  }
  remove_discovery_files();  // a killed `dev` leaves them
  os::write_file(dev_file(".gitignore"), "*\n");
  os::make_private_folder(data_folder_);
}

Dev::~Dev() {
  remove_discovery_files();
  if (dispatcher_) dispatcher_->stop(SIGTERM, 30s);
}

std::string Dev::save_config(const std::string& text) const {
  std::string path = data_folder_ + "/outbox.toml";
  os::write_file(path, text);
  return path;
}

void Dev::start(const std::string& program, const std::string& config_path, const Json& destinations,
                const Json& settings) {
  store::Connection owner(postgres_->url("developer", sandbox::kPrivateDatabase));
  owner.configure();
  store::publish(owner, destinations, settings);
  save_smtp_url(owner);

  const std::string config = std::filesystem::absolute(config_path);
  const std::string state = std::filesystem::absolute(data_folder_ + "/state");
  // The URL holds a password, so it goes in the environment: any user can read a command line.
  dispatcher_.emplace(os::ProcessOptions{
      .argv = {program, "run", "--config", config, "--state-dir", state, "--public-url", page_url_},
      .env = {{"OUTBOX_DATABASE_URL", postgres_->url("dispatcher", sandbox::kPrivateDatabase)},
              {"NOTIFY_SOCKET", std::nullopt},
              {"OUTBOX_RELOAD_SOCKET", std::nullopt}},
      .blocked_signal = SIGHUP});

  os::write_file(kAgentUrlPath, postgres_->url("agent", sandbox::kPrivateDatabase) + "\n");
  os::write_file(dev_file("config-path"), config + "\n");
  os::write_file(dev_file("state-path"), state + "\n");
  os::write_file(dev_file("database-url"), postgres_->url("developer", sandbox::kPrivateDatabase) + "\n");
}

// The tokens have the logins' names, so an agent sees its own actions whichever way it queued them.
const std::string& Dev::open(const std::string& program, const DevWeb& web) {
  postgres_.emplace(data_folder_ + "/postgres");
  store::Connection owner = sandbox::prepare_database(*postgres_);
  const auto listen = web.public_url.empty() ? std::optional(web.listen) : std::nullopt;
  const std::string& url =
      web_.emplace(program, postgres_->url("web", sandbox::kPrivateDatabase), listen, web.config, web.smtp)
          .url();
  page_url_ = web.public_url.empty() ? url : web.public_url;
  sign_in_link_ = page_url_ + "/#token=" +
                  load_or_create_token(owner, data_folder_ + "/reviewer-token", "developer", "reviewer");
  agent_token_ = load_or_create_token(owner, data_folder_ + "/agent-token", "agent", "agent");
  os::write_file(kAgentTokenPath, agent_token_ + "\n");
  os::write_file(kWebUrlPath, url + "\n");
  return url;
}

void Dev::save_smtp_url(store::Connection& owner) {
  std::vector<std::string> destinations;
  owner.transaction([&] {
    store::act_as(owner, agent_token_);
    destinations = store::mail_destinations(owner);
  });
  if (destinations.empty() || !web_) return;
  os::write_file(kSmtpUrlPath, web_->smtp_url(destinations.front(), agent_token_) + "\n");
  takes_mail_ = true;
}

void Dev::save_example_agent(const std::string& program) {
  const std::string_view script = example_files().front().content;
  os::write_file(
      kExampleAgentPath,
      fmt::format(
          "#!/bin/bash\nOUTBOX_DATABASE_URL=$(<{})\nexport OUTBOX_DATABASE_URL\noutbox() {{ {} \"$@\"; }}{}",
          shell_word(std::filesystem::absolute(kAgentUrlPath)), shell_word(program),
          script.substr(script.find('\n'))));
  std::filesystem::permissions(kExampleAgentPath, std::filesystem::perms::owner_all);
}

void Dev::require_running() {
  if (!postgres_->running()) throw Failed("PostgreSQL has stopped: see " + postgres_->log_path());
  if (const auto status = dispatcher_->wait(0ms)) {
    throw Failed("the dispatcher has stopped, with status {}", *status);
  }
  if (web_) web_->require_running();
}

}  // namespace outbox::dev
