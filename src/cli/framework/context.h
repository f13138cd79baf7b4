// What a command runs with: its arguments, and the config and database that they lead to.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/duration.h"
#include "core/sender.h"
#include "drill/descendants.h"
#include "store/connection.h"

namespace outbox {
struct Config;
}

namespace outbox::cli {

// What was typed, under each argument's or option's name. A flag that was given has one value.
using Given = std::map<std::string, std::vector<std::string>>;

class Context {
 public:
  Context(Given given, std::span<const SenderKind> kinds) : given_(std::move(given)), kinds_(kinds) {}

  // `name` is an argument's ("KEY") or an option's ("timeout").
  bool has(const std::string& name) const { return given_.contains(name); }
  std::optional<std::string> value(const std::string& name) const;
  std::vector<std::string> values(const std::string& name) const;
  // The same, where commas also separate values.
  std::vector<std::string> choices(const std::string& name) const;
  // For one that the command declares as required.
  const std::string& required(const std::string& name) const { return given_.at(name).back(); }
  // These two throw Error(bad_input), naming the option.
  std::optional<Duration> duration(const std::string& name) const;
  std::optional<int> integer(const std::string& name, int least, int most) const;

  bool json() const { return has("json"); }
  std::span<const SenderKind> sender_kinds() const { return kinds_; }

  // The option, or else the environment variable, if either is set.
  std::optional<std::string> option_or_variable(const std::string& name, const char* variable) const;

  // --run or OUTBOX_RUN, if either is set.
  std::optional<std::string> run_name() const;

  // --config or OUTBOX_CONFIG, if either is set.
  std::optional<std::string> named_config_path() const;
  // That, or else the first there is of: the running `dev`'s, ./outbox.toml, /etc/outbox/outbox.toml.
  std::optional<std::string> config_path() const;
  // Loaded on first use. Throws Error(bad_input) if there is none.
  const Config& config();

  // From --database, OUTBOX_DATABASE_URL, the config, or the `dev` that runs in this folder. Under a
  // drill it is the drill's copy, whatever those say.
  std::string database_url();
  // The config's, unless both the config and the database are those of the `dev` that runs in this folder.
  std::string state_dir();
  // Connects, and checks that the schema is the one that this program knows.
  store::Connection connect();

 private:
  Given given_;
  std::span<const SenderKind> kinds_;
  std::shared_ptr<const Config> config_;
  drill::Ancestor drill_;
};

// A connection for a command that polls the database, and must survive its restart.
class ReconnectingConnection {
 public:
  ReconnectingConnection(Context& context, store::Connection first)
      : context_(context), connection_(std::move(first)) {}

  // Runs `work`, connecting again if need be. A lost connection is reported once and isn't thrown, so `work`
  // must be safe to cut short and repeat.
  void run(const std::function<void(store::Connection&)>& work);

 private:
  Context& context_;
  std::optional<store::Connection> connection_;
};

}  // namespace outbox::cli
