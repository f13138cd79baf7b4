// What `outbox dev` runs: a private PostgreSQL, and the real dispatcher and web server as child processes.
//
// Everything is kept in .outbox/ in the current folder. The local receivers and real destinations have a
// database each, so that an action queued as a trial never goes to a real destination of the same name. The
// children end with this process, however that ends.
#pragma once

#include <optional>
#include <string>

#include "core/json.h"
#include "os/descriptor.h"
#include "os/process.h"
#include "sandbox/postgres.h"
#include "sandbox/web_process.h"
#include "store/connection.h"

namespace outbox::dev {

// A file that holds the URL of a login with the agent's role.
inline constexpr const char* kAgentUrlPath = ".outbox/agent-url";
// Files that hold the HTTP API's URL, and a token with the agent's role.
inline constexpr const char* kWebUrlPath = ".outbox/web-url";
inline constexpr const char* kAgentTokenPath = ".outbox/agent-token";
// A file that holds an SMTP URL with that token in its login, if a destination takes the agent's mail.
inline constexpr const char* kSmtpUrlPath = ".outbox/smtp-url";

inline constexpr const char* kExampleAgentPath = ".outbox/example-agent";

enum class DevTarget { local, real };

struct DevWeb {
  // On loopback. If it is taken, any free port will do.
  os::Address listen{"127.0.0.1", os::kUsualWebPort};
  sandbox::SmtpListen smtp;
  // The file from which the web server takes [web] and [chat].
  std::optional<std::string> config;
  // That file's. A proxy leads from it to the file's own address, which then takes the place of `listen`.
  std::string public_url;
};

// Quoted for a shell, if it needs to be.
std::string shell_word(const std::string& text);

class Dev {
 public:
  // Locks .outbox/. Throws Error(busy) if another `dev` holds the lock.
  explicit Dev(DevTarget target);
  // Removes the files by which commands find it, and stops the children. The database stops last.
  ~Dev();

  // Saves a generated config in the data folder, and returns its path.
  std::string save_config(const std::string& text) const;

  // Starts and migrates the database, and starts `program web`. Returns the web server's URL.
  const std::string& open(const std::string& program, const DevWeb& web);
  // Publishes `destinations` and `settings`, and starts `program run` with the config that they came from.
  // From then on, commands in this folder find both.
  void start(const std::string& program, const std::string& config_path, const Json& destinations,
             const Json& settings);
  // Saves the example agent, set up to use `program` and the agent's login.
  static void save_example_agent(const std::string& program);

  // Throws Error if a child has ended.
  void require_running();

  os::Process& dispatcher() { return *dispatcher_; }
  // Relative to the current folder.
  const std::string& data_folder() const { return data_folder_; }
  // Opens the review page, signed in as a reviewer.
  const std::string& sign_in_link() const { return sign_in_link_; }
  // After start(): whether there is a file at kSmtpUrlPath.
  bool takes_mail() const { return takes_mail_; }

 private:
  void save_smtp_url(store::Connection& owner);

  std::string data_folder_;
  os::Descriptor lock_;
  std::optional<sandbox::Postgres> postgres_;
  std::optional<os::Process> dispatcher_;
  std::optional<sandbox::WebProcess> web_;
  std::string page_url_;
  std::string sign_in_link_;
  std::string agent_token_;
  bool takes_mail_ = false;
};

}  // namespace outbox::dev
