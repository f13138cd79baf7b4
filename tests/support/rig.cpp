#include "support/rig.h"

#include <fmt/core.h>

#include <stdexcept>

#include "support/eventually.h"

namespace outbox::test {

std::string destination_toml(const std::string& name, const std::string& kind, const std::string& settings) {
  const auto unless_set = [&](const std::string& setting, const std::string& value) {
    return ("\n" + settings).find("\n" + setting + " =") == std::string::npos ? setting + " = " + value + "\n"
                                                                              : "";
  };
  return fmt::format("[destinations.{}]\nkind = \"{}\"\n{}{}{}{}\n", name, kind,
                     unless_set("hold", R"("0s")"), unless_set("lookalike", "false"),
                     unless_set("retry", R"({ first = "20ms", max = "200ms" })"), settings);
}

void Rig::configure(const std::string& toml) {
  os::write_file(config_path(), fmt::format("state_dir = \"{}\"\n{}", state_dir(), toml));
  const auto result = run_outbox({"migrate", "--config", config_path(), "--database", database_.url()});
  if (result.status != 0) throw std::runtime_error("migrate failed: " + result.err);
}

std::unique_ptr<Daemon> Rig::start(const std::string& first_words, const RunOptions& options) {
  auto daemon = std::make_unique<Daemon>(
      std::vector<std::string>{"run", "--config", config_path(), "--database", database_.url("dispatcher")},
      options);
  if (!daemon->wait_for_output(first_words))
    throw std::runtime_error("run didn't start: " + daemon->output());
  return daemon;
}

Json Rig::enqueue(const std::string& key, const std::string& destination,
                  const std::optional<std::string>& payload, const std::string& more) {
  return Json::parse(as(agent_, "alice", "SELECT outbox.enqueue($1, $2, $3" + more + ")",
                        {key, destination, payload.value_or(Json::object({{"key", key}}).dump())}));
}

std::string Rig::sql(const std::string& statement, const store::Values& parameters) {
  return as(owner_, "owner", statement, parameters);
}

Json Rig::action(const std::string& key) {
  return Json::parse(sql("SELECT to_jsonb(a) FROM outbox.actions a WHERE key = $1", {key}));
}

testing::AssertionResult Rig::reaches(const std::string& key, const std::string& state) {
  if (eventually([&] { return action(key)["state"] == state; })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it is " << action(key).dump();
}

testing::AssertionResult Rig::gives(const std::string& statement, const std::string& value) {
  if (eventually([&] { return sql(statement) == value; })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << statement << " gives " << sql(statement);
}

void Rig::make_due(const std::string& key) {
  EXPECT_TRUE(eventually([&] {
    return sql("UPDATE outbox_private.queue SET release_at = now() WHERE key = $1 AND armed_at IS NOT NULL "
               "RETURNING 1",
               {key}) == "1";
  }));
}

std::string Rig::as(std::optional<store::Connection>& connection, const std::string& login,
                    const std::string& statement, const store::Values& parameters) {
  try {
    if (connection) return connection->text(statement, parameters);
  } catch (const store::ConnectionError&) {
    connection.reset();
  }
  return connection.emplace(database_.connect(login)).text(statement, parameters);
}

}  // namespace outbox::test
