// A database, a config and the real `outbox run`, with the questions that tests ask of them.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>

#include "os/files.h"
#include "store/connection.h"
#include "support/database.h"
#include "support/program.h"

namespace outbox::test {

// A destination's table for the config. Unless `settings` says otherwise, it has no hold and retries fast.
std::string destination_toml(const std::string& name, const std::string& kind, const std::string& settings);

class Rig {
 public:
  // Writes the config with these destinations, and publishes them.
  void configure(const std::string& toml);
  std::string config_path() const { return folder_.file("outbox.toml"); }
  std::string state_dir() const { return folder_.file("state"); }
  std::string file(const std::string& name) const { return folder_.file(name); }

  // Returns once the dispatcher has logged `first_words`.
  std::unique_ptr<Daemon> start(const std::string& first_words = "active", const RunOptions& options = {});

  // As the agent "alice". `more` continues the call: ", after_keys => '{a}'". The default payload names the
  // key.
  Json enqueue(const std::string& key, const std::string& destination,
               const std::optional<std::string>& payload = std::nullopt, const std::string& more = "");

  // As the database's owner. Both connect again after a restart of the server.
  std::string sql(const std::string& statement, const store::Values& parameters = {});
  Json action(const std::string& key);

  [[nodiscard]] testing::AssertionResult reaches(const std::string& key, const std::string& state);
  // Waits until `statement` gives `value`.
  [[nodiscard]] testing::AssertionResult gives(const std::string& statement, const std::string& value);
  // Ends an action's window or backoff, as the passing of time would.
  void make_due(const std::string& key);

  Database& database() { return database_; }

 private:
  std::string as(std::optional<store::Connection>& connection, const std::string& login,
                 const std::string& statement, const store::Values& parameters);

  Database database_;
  os::TempDir folder_;
  std::optional<store::Connection> owner_;
  std::optional<store::Connection> agent_;
};

}  // namespace outbox::test
