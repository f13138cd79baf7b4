#include "command/invocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/crypto.h"
#include "core/error.h"
#include "core/json_input.h"
#include "core/text.h"

namespace outbox::command {
namespace {

constexpr Duration kDefaultTimeout = 30s;
constexpr std::size_t kLargestOutput = 65536;
constexpr std::size_t kLongestComplaint = 500;

bool is_variable_name(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::string find_executable(const std::string& name, const std::string& search_path) {
  if (name.find('/') == std::string::npos) {
    if (const auto found = os::find_program(name, search_path)) return *found;
    throw Failed("the program {} is not in its PATH: give its full path, or set env.PATH", name);
  }
  if (os::is_program(name)) return name;
  throw Failed("the program {} is missing, or this user may not run it", name);
}

void drop_cut_secret(std::string& text, const std::vector<std::string>& secrets) {
  if (text.size() < kLargestOutput) return;
  text.resize(text.size() - cut_secret_length(text, secrets));
}

Json parse_output(std::string text) {
  if (trim(text).empty()) return {};
  if (auto parsed = try_parse_json_input(text)) return *std::move(parsed);
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

// Sets `result`, and `whole_result` if the output is whole but too long for that.
Outcome read_output(std::string text, const std::vector<std::string>& secrets) {
  if (text.size() <= kLargestOutput) return {.result = parse_output(std::move(text))};
  std::string beginning = text.substr(0, kLargestOutput);
  drop_cut_secret(beginning, secrets);
  return {.result = beginning + "\n[truncated]",
          .whole_result = text.size() <= kMostReplyBytes ? parse_output(std::move(text)) : Json()};
}

std::string last_line(std::string_view text) {
  text = trim(text);
  return printable(utf8_prefix(text.substr(text.rfind('\n') + 1), kLongestComplaint));
}

}  // namespace

Runner::Runner(const Settings& settings)
    : argv_(settings.command("command")),
      folder_(settings.absolute("command", ".")),
      timeout_(settings.duration("timeout", 1ms).value_or(kDefaultTimeout)) {
  if (argv_.empty()) settings.fail("command", "is required");
  if (const Settings* env = settings.table("env")) read_environment(*env);
  if (!secrets_.contains("PATH")) plain_.emplace("PATH", os::kUsualPath);
}

void Runner::read_environment(const Settings& env) {
  for (const std::string& name : env.names()) {
    if (!is_variable_name(name)) env.fail(name, "can't be a variable's name: use letters, digits and _");
    if (env.value(name).is_object()) {
      secrets_[name] = env.secret(name);
      continue;
    }
    const std::string& text = plain_[name] = env.text(name).value_or("");
    if (text.find('\0') != std::string::npos) env.fail(name, "can't hold NUL");
    if (text.starts_with("${") && text.ends_with('}')) {
      env.fail(name, R"(looks like a variable, but strings aren't expanded: write { env = "NAME" })");
    }
  }
}

Invocation Runner::prepare(const Action& action) const {
  Json fields = Json::object({{"key", action.key}, {"id", action.id}, {"destination", action.destination}});
  return prepare_input(fields.set("payload", action.payload).dump());
}

Invocation Runner::prepare_input(std::string input) const {
  Invocation call{.process = {.argv = argv_, .inherit_env = false, .cwd = folder_, .guard_group = true}};
  Json account = Json::object();
  for (const auto& [name, text] : plain_) {
    call.process.env[name] = text;
    account.set(name, text);
  }
  for (const auto& [name, secret] : secrets_) {
    const std::string value = secret->value();
    call.process.env[name] = value;
    account.set(name, secret->identity());
    const std::string quoted = Json(value).dump();
    call.secrets.insert(call.secrets.end(), {value, quoted.substr(1, quoted.size() - 2)});
  }
  // One secret may hold another, and must be blanked first.
  std::ranges::sort(call.secrets, std::greater{}, &std::string::size);
  call.process.argv[0] = find_executable(argv_[0], call.process.env["PATH"].value_or(""));
  call.call_hash = {hash_of({Json::array({argv_.begin(), argv_.end()}).dump(), account.dump(), input})};
  call.process.input = std::move(input.append("\n"));
  return call;
}

Ending Runner::run(Invocation invocation) const {
  // The extra byte tells output that fits from output that doesn't.
  os::ProcessResult ran = os::run_process(std::move(invocation.process), timeout_, kMostReplyBytes + 1);
  ran.err.resize(std::min(ran.err.size(), kLargestOutput));
  drop_cut_secret(ran.err, invocation.secrets);
  Outcome said = read_output(std::move(ran.out), invocation.secrets);
  said.error = std::move(ran.err);
  redact(said, invocation.secrets);

  Ending ending{.output = std::move(said.result), .whole_output = std::move(said.whole_result)};
  if (ran.timed_out) {
    ending.summary = fmt::format("the program timed out after {} and was killed", format_duration(timeout_));
  } else {
    ending.status = ran.status;
    ending.summary = fmt::format("the program ended with status {}", ran.status);
  }
  if (const std::string line = last_line(said.error); !line.empty()) ending.summary += ": " + line;
  return ending;
}

std::string Runner::find_program() const {
  for (const auto& [name, secret] : secrets_) secret->read_sources();
  return find_executable(argv_[0],
                         plain_.contains("PATH") ? plain_.at("PATH") : secrets_.at("PATH")->value());
}

void Runner::forget_secrets() const {
  for (const auto& [name, secret] : secrets_) secret->forget();
}

}  // namespace outbox::command
