// A private PostgreSQL cluster in a folder, for `dev`, `drill` and the tests.
//
// It listens on loopback only and asks every client for a password. It ends with this process, however that
// ends, and its data stays in the folder. PostgreSQL refuses to run as root, so root's server runs as the
// user `postgres` (or `nobody`). Failures are Errors that quote the server's log. Not thread-safe.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "os/descriptor.h"
#include "os/process.h"

namespace outbox::sandbox {

class Postgres {
 public:
  // Lines of postgresql.conf, such as {"fsync", "off"}.
  using Settings = std::map<std::string, std::string>;

  // Creates the folder and the cluster if need be, and starts the server. Error(busy) if the folder is in
  // use.
  explicit Postgres(const std::string& folder, Settings settings = {});
  ~Postgres();

  // The port of the last start in this folder is reused if it is free.
  int port() const { return port_; }
  // Each login has a password of its own, which lasts as long as the folder. "postgres" is the superuser.
  std::string password(const std::string& login) const;
  std::string url(const std::string& login = "postgres", const std::string& database = "postgres") const;
  // Makes a login with that password, unless it exists. `attributes` is SQL, such as "CREATEROLE".
  void create_login(const std::string& login, const std::string& attributes = "") const;

  const std::string& log_path() const { return log_path_; }
  bool running();

  // Disconnects clients and writes a checkpoint.
  void stop();
  // Stops at once, so that the next start has to recover.
  void crash();
  // After stop() or crash(), on the same port. Returns once it accepts connections.
  void start();
  // Adds these variables to the server's environment, from its next start.
  void set_environment(std::map<std::string, std::string> variables) { environment_ = std::move(variables); }

 private:
  os::ProcessOptions launch_options(const std::string& program, const os::Descriptor& data) const;
  os::Descriptor lock_data(const std::string& data_path) const;
  void initialise() const;
  bool try_start();
  void shut_down(int signal);
  Error start_failure() const;

  std::string folder_;
  std::string data_path_;
  std::string log_path_;
  Settings settings_;
  std::map<std::string, std::string> environment_;
  os::Descriptor lock_;
  std::string programs_;
  std::string secret_;
  std::optional<os::Account> account_;
  int port_ = 0;
  std::unique_ptr<os::Process> server_;
};

// The folder that holds `postgres` and `initdb`: $OUTBOX_POSTGRES_BIN, or else the first that will do of
// pg_config's, Debian's (newest first) and PATH's. Data can be read only by the major version that wrote it,
// so `major` asks for that one; 0 takes any that Outbox supports. Throws Error, saying what to install.
std::string find_postgres(int major = 0);

}  // namespace outbox::sandbox
