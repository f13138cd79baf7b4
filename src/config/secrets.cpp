// The sources of a secret: the environment, a file, a systemd credential, a command, or the config itself.
// An OAuth access token is made from such secrets, by the sender kind that brings the client.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <mutex>

#include "config/table.h"
#include "core/error.h"
#include "core/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"

namespace outbox::config {
namespace {

constexpr std::size_t kLargestSecretBytes = 65536;
constexpr Duration kDefaultFetchTimeout = 30s;
constexpr std::string_view kSecretForms =
    R"({ env = "NAME" }, { file = "PATH" }, { credential = "NAME" }, { command = [...] }, )"
    "{ oauth = {...} } or a string in quotes";

struct SecretSource {
  // For errors: "the file /etc/outbox/key".
  std::string name;
  // Throws Error with the reason.
  std::function<std::string()> read;
  // What stands for a value that changes while the account stays the same.
  std::optional<std::string> identity;
  std::optional<Duration> ttl;
  // Bad input stops a service for good, so a source that may recover by itself fails otherwise.
  Failure failure = Failure::bad_input;
  // Where it lies, if in a file.
  std::string file;
  std::string credential;
  bool exposed_in_config = false;
};

class SourcedSecret final : public Secret {
 public:
  SourcedSecret(std::string place, SecretSource source)
      : place_(std::move(place)), source_(std::move(source)) {}

  std::string value() override {
    std::unique_lock lock(mutex_);
    if (reading_) {
      // Sharing a failure too keeps each caller's wait to one reading.
      read_.wait(lock, [this, before = readings_] { return readings_ != before; });
    } else if (!fresh_ || (source_.ttl && os::BootClock::now() - read_at_ >= *source_.ttl)) {
      read_source(lock);
    }
    if (value_.empty()) {
      throw Error(source_.failure,
                  fmt::format("{} can't be read from {}: {}", place_, source_.name, problem_));
    }
    return value_;
  }

  // A reading that is under way stands: it is newer than the value that was refused.
  void forget() override {
    const std::lock_guard lock(mutex_);
    fresh_ = false;
  }

  std::string identity() override { return source_.identity ? *source_.identity : value(); }

  const SecretSource& source() const { return source_; }

 private:
  void read_source(std::unique_lock<std::mutex>& lock) {
    reading_ = true;
    read_at_ = os::BootClock::now();
    lock.unlock();
    std::string value;
    std::string problem;
    try {
      value = bare_secret(source_.read());
    } catch (const std::exception& error) {
      problem = error.what();
    }
    lock.lock();
    value_ = std::move(value);
    problem_ = std::move(problem);
    fresh_ = !value_.empty();
    reading_ = false;
    ++readings_;
    read_.notify_all();
  }

  std::string place_;
  SecretSource source_;
  std::mutex mutex_;
  std::condition_variable read_;
  bool reading_ = false;
  std::uint64_t readings_ = 0;
  os::Instant read_at_;
  bool fresh_ = false;
  // The last reading gave one of these two.
  std::string value_;
  std::string problem_;
};

bool is_made_of_name_characters(std::string_view name, std::string_view punctuation) {
  return !name.empty() && std::ranges::all_of(name, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

SecretSource environment_source(const Table& source, const std::string& variable) {
  if (!is_made_of_name_characters(variable, "_")) {
    source.fail("env", "must be the name of an environment variable, with no $, and not its value");
  }
  // People paste the key itself here, and keys have small letters where variables seldom do.
  const bool may_be_a_key = std::ranges::any_of(variable, [](unsigned char c) { return std::islower(c); });
  return {may_be_a_key ? "the environment variable that it names" : "the environment variable " + variable,
          [variable] {
            const char* value = std::getenv(variable.c_str());
            if (value == nullptr) throw BadInput("it is not set");
            return std::string(value);
          }};
}

SecretSource file_source(const std::string& path) {
  return {.name = "the file " + path,
          .read = [path] { return os::read_text_file(path, kLargestSecretBytes); },
          .file = path};
}

std::string credential_remedy(const std::string& credential) {
  return fmt::format(
      "For the service, run `sudo outbox secret set {}`, or `sudo outbox setup` if it is set already",
      credential);
}

SecretSource credential_source(const std::string& credential) {
  const auto read = [credential] {
    const std::string path = credential_path(credential);
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) {
      throw BadInput("there is no {}. {}", path, credential_remedy(credential));
    }
    return os::read_text_file(path, kLargestSecretBytes);
  };
  return {.name = "the systemd credential " + credential, .read = read, .credential = credential};
}

// The command line and both outputs may hold a secret, so no error quotes any of them.
std::string fetch_secret(const os::ProcessOptions& options, Duration timeout) {
  os::ProcessResult ran;
  try {
    ran = os::run_process(options, timeout, kLargestSecretBytes + 1);
  } catch (const os::NotStarted&) {
    throw Failed("it can't be started: check the program's path and permissions");
  }
  if (ran.timed_out) throw Failed("it timed out after " + format_duration(timeout));
  if (ran.status != 0) {
    throw Failed("it ended with status {}: run it yourself to see why", ran.status);
  }
  if (ran.out.size() > kLargestSecretBytes) throw Failed("it printed more than 64 KiB");
  return ran.out;
}

SecretSource command_source(const Table& source, const std::vector<std::string>& argv) {
  const os::ProcessOptions options{.argv = argv, .cwd = source.absolute("command", "."), .guard_group = true};
  const Duration timeout = source.duration("timeout", 1ms).value_or(kDefaultFetchTimeout);
  SecretSource fetched{.name = "its command",
                       .read = [options, timeout] { return fetch_secret(options, timeout); },
                       .identity = source.value("command").dump(),
                       .ttl = source.duration("ttl", 1ms),
                       .failure = Failure::failed};
  source.refuse_unknown();
  return fetched;
}

SecretSource named_source(const Table& table, std::string_view name) {
  const Table& source = *table.table(name);
  const auto variable = source.text("env");
  const auto path = source.path("file");
  const auto credential = credential_setting(source);
  const auto argv = source.command("command");
  source.value("oauth");  // asking lets a misspelling of it be recognised
  if (!argv.empty() && !variable && !path && !credential) return command_source(source, argv);
  if (argv.empty() && source.peek("ttl") != nullptr) source.fail("ttl", "goes only with command");
  source.refuse_unknown();
  if (source.names().size() == 1) {
    if (variable) return environment_source(source, *variable);
    if (path) return file_source(*path);
    if (credential) return credential_source(*credential);
  }
  table.fail(name, "must have exactly one source: {}", kSecretForms);
}

// Plain URLs, user names and headers are read as secrets too, and most hold none.
bool is_confidential(std::string_view name, std::string_view text) {
  const std::string lower = ascii_lower(name);
  for (const char* word : {"password", "bearer", "secret", "token", "key", "authorization"}) {
    if (lower.find(word) != std::string::npos) return true;
  }
  if (text.find("password=") != std::string_view::npos) return true;
  const std::size_t scheme = text.find("://");
  if (scheme == std::string_view::npos) return false;
  text.remove_prefix(scheme + 3);
  text = text.substr(0, text.find_first_of("/?"));
  return text.find('@') != std::string_view::npos && text.find(':') < text.find('@');
}

SecretSource plain_source(const Table& table, std::string_view name) {
  const Json written = table.value(name);
  if (!written.is_string()) table.fail(name, "must be {}", kSecretForms);
  const std::string& text = written.string();
  if (trim(text).empty()) table.fail(name, "is empty");
  if (text.starts_with("${") && text.ends_with('}')) {
    table.fail(name, R"(looks like a variable, but strings aren't expanded: write { env = "NAME" })");
  }
  return {.name = "the config",
          .read = [text] { return text; },
          .exposed_in_config = is_confidential(name, text)};
}

std::shared_ptr<Secret> oauth_secret(const Table& table, std::string_view name) {
  const bool takes_token = name == "bearer" || name == "password" || name == "token" ||
                           table.own_name() == "headers" || table.own_name() == "env";
  // Only the active dispatcher may spend a refresh token, and others use the secrets outside destinations.
  if (table.oauth() == nullptr || !takes_token) {
    table.fail(name,
               "can't be an OAuth access token: that is for a destination's bearer, password, token, "
               "headers and env");
  }
  const Table& source = *table.table(name);
  if (source.names().size() != 1) {
    table.fail(name, "must have only oauth, with its settings inside: {{ oauth = {{ token_url = ... }} }}");
  }
  return table.oauth()(*source.table("oauth"));
}

}  // namespace

std::string bare_secret(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // Up to the first line break after which all is blank.
  text = text.substr(0, text.find_first_of("\r\n", text.find_last_not_of(" \t\r\n") + 1));
  if (trim(text).empty()) throw BadInput("it is empty");
  // From the last line break before which all is blank.
  text.remove_prefix(text.find_last_of("\r\n", text.find_first_not_of(" \t\r\n")) + 1);
  if (std::ranges::any_of(text, [](char c) { return c == '\n' || c == '\r' || c == '\0'; })) {
    throw BadInput("it must hold only the value, as one line of text");
  }
  return std::string(text);
}

bool is_credential_name(std::string_view name) {
  return is_made_of_name_characters(name, "_-.@");
}

std::optional<std::string> credential_setting(const Settings& source) {
  auto credential = source.text("credential");
  if (credential && !is_credential_name(*credential)) {
    source.fail("credential", "must be the name of a systemd credential, not a path or a value");
  }
  return credential;
}

std::string credential_path(const std::string& credential) {
  const char* folder = std::getenv("CREDENTIALS_DIRECTORY");
  if (folder == nullptr || *folder == '\0') {
    throw BadInput(
        "CREDENTIALS_DIRECTORY is not set, so this process was given no secrets. {}. Elsewhere, set that "
        "variable to the folder that holds the "
        "file",
        credential_remedy(credential));
  }
  return fmt::format("{}/{}", folder, credential);
}

std::shared_ptr<Secret> secret_setting(const Table& table, std::string_view name) {
  const bool named = table.peek(name)->type == Node::Type::table;
  if (named && table.peek(name)->find("oauth") != nullptr) return oauth_secret(table, name);
  return std::make_shared<SourcedSecret>(table.place(name),
                                         named ? named_source(table, name) : plain_source(table, name));
}

std::string credential_holding(const Secret& secret) {
  const auto* sourced = dynamic_cast<const SourcedSecret*>(&secret);
  return sourced == nullptr ? "" : sourced->source().credential;
}

std::string file_holding(const Secret& secret, const std::string& config_path) {
  const auto* sourced = dynamic_cast<const SourcedSecret*>(&secret);
  if (sourced == nullptr) return "";
  return sourced->source().exposed_in_config ? config_path : sourced->source().file;
}

}  // namespace outbox::config
