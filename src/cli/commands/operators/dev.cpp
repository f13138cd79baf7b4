#include "dev/dev.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/commands/operators/arrivals.h"
#include "cli/framework/output.h"
#include "config/config.h"
#include "core/text.h"
#include "dev/hangup.h"
#include "dev/receivers.h"
#include "os/signals.h"
#include "submission/certificate.h"

namespace outbox::cli {
namespace {

constexpr Duration kDevHold = 30s;
constexpr int kDevSmtpPort = 2525;

// What to type in the current folder to run `program` against this `dev`.
std::string dev_command_line(const std::filesystem::path& program) {
  std::string prefix;
  for (const char* name : {"OUTBOX_CONFIG", "OUTBOX_DATABASE_URL"}) {  // either can lead to another database
    if (std::getenv(name) != nullptr) prefix += fmt::format("{}-u {} ", prefix.empty() ? "env " : "", name);
  }
  std::error_code absent;
  if (std::filesystem::equivalent(os::find_program("outbox").value_or(""), program, absent))
    return prefix + "outbox";
  const std::string relative = program.lexically_relative(std::filesystem::current_path());
  return prefix + dev::shell_word(relative.starts_with("..") ? program.string() : "./" + relative);
}

std::vector<std::string> dev_welcome(const dev::Dev& dev, const Config& config,
                                     const std::optional<std::string>& real_config,
                                     const std::string& outbox) {
  std::vector<std::string> lines{
      "", real_config
              ? fmt::format("Outbox is ready, and really sends to the destinations of {}:", *real_config)
              : "Outbox is ready. Nothing leaves this machine: what these destinations get shows up here."};
  for (const Destination& to : config.destinations) {
    if (to.guards["agents"] == Json::array()) continue;
    lines.push_back(
        fmt::format("  {:<10} {}, {}", to.name, to.kind,
                    to.approval_required ? "needs approval" : "held for " + format_duration(to.hold)));
  }
  lines.insert(lines.end(),
               {"", "Review in your browser; this link signs you in:", "", "  " + dev.sign_in_link()});
  lines.insert(lines.end(), {"", real_config ? "In another terminal:" : "In another terminal, queue a mail:",
                             "", "  cd " + dev::shell_word(std::filesystem::current_path())});
  if (real_config) {
    lines.insert(lines.end(),
                 {"  " + outbox + " check", "  " + outbox + " enqueue --help", "  " + outbox + " list"});
  } else {
    lines.insert(
        lines.end(),
        {"  " + outbox + " enqueue welcome-kim email --payload " +
             R"('{"to": "kim@example.com", "subject": "Welcome", "text": "Hello, Kim"}')",
         "", "Watch it count down, and change it before it goes:", "", "  " + outbox + " list",
         "  " + outbox + " edit welcome-kim", "",
         "Queue it again and nothing is sent: a key works once. For real destinations, pass --config FILE.",
         "",
         config.notify
             ? "A digest of what is about to leave shows up here, and its link can stop that or send it back."
             : "A reviewer can also send an action back with a note.",
         "This example agent waits for the outcome of its mail, and tries again if it is sent back:", "",
         fmt::format("  {} 71   # each invoice's number works once", dev::kExampleAgentPath)});
  }
  lines.insert(lines.end(),
               {"", fmt::format("Your own agent can connect with the URL in {},", dev::kAgentUrlPath),
                fmt::format("or use HTTP with {} and {}.", dev::kWebUrlPath, dev::kAgentTokenPath)});
  if (dev.takes_mail()) {
    lines.push_back(fmt::format("A script that sends mail needs only the server and the login in {}.",
                                dev::kSmtpUrlPath));
  }
  lines.insert(lines.end(),
               {fmt::format("Ctrl-C stops everything. The data stays in {}/.", dev.data_folder()), ""});
  return lines;
}

// A config's SMTP settings are for the production server, unless they are for loopback.
sandbox::SmtpListen dev_smtp(const std::optional<SmtpConfig>& configured) {
  if (!configured || !configured->listen.is_loopback()) return {{"127.0.0.1", kDevSmtpPort}};
  const auto& tls = configured->tls;
  if (!tls) return {configured->listen};
  // An error should name the setting, which the web server isn't told.
  const submission::Certificate checked(*tls);
  return {configured->listen, tls->certificate.path(), tls->key.path()};
}

// Other machines get at `dev` only if its chats or links must be reached through the config's public URL.
dev::DevWeb dev_web(const Config& config, const std::string& path) {
  dev::DevWeb web{.listen = config.web.listen, .smtp = dev_smtp(config.web.smtp)};
  if (!web.listen.is_loopback()) web.listen.host = "127.0.0.1";
  if (!config.chats.empty() || (config.notify && config.notify->links != "none")) {
    web.config = path;
    web.public_url = config.web.public_url;
  }
  return web;
}

void warn_of_another_port(const dev::DevWeb& web, const std::string& url) {
  if (!web.public_url.empty() || web.listen.port == 0 || url == "http://" + web.listen.text()) return;
  print_notice("cannot listen on {}, so the review page and new links are at {} until `dev` stops",
               web.listen.text(), url);
}

void warn_of_refresh_tokens(const Config& config, const std::string& data_folder) {
  for (const Destination& to : config.destinations) {
    if (std::ranges::none_of(to.secrets, &Secret::spends_refresh_token)) continue;
    print_notice(
        fmt::format("{} has a refresh token, whose replacements `dev` keeps in {}/state/oauth: give "
                    "`outbox run` another consent, or move that folder to its state_dir",
                    to.name, data_folder));
  }
}

void serve_until_stopped(dev::Dev& dev, os::Signals& signals, dev::Hangup& hangup) {
  while (!hangup.closed_terminal()) {
    dev.require_running();
    const std::optional<int> signal = signals.wait(200ms);
    if (signal == SIGHUP) {
      hangup.note();
      dev.dispatcher().signal(SIGHUP);
    } else if (signal) {
      return;
    }
  }
}

// Lets the calls in flight finish, unless the user interrupts again.
int stop_dev_dispatcher(os::Process& dispatcher, os::Signals& signals) {
  dispatcher.signal(SIGTERM);
  if (!dispatcher.wait(1s)) {
    while (signals.wait(0ms)) continue;  // a wrapper may pass on the Ctrl-C that we also got ourselves
    print_notice("waiting for the calls in flight; Ctrl-C again cuts them off and leaves them in doubt");
    while (!dispatcher.wait(100ms)) {
      if (signals.wait(0ms) == SIGINT) dispatcher.signal(SIGKILL);
    }
  }
  const int status = dispatcher.wait();
  // The signal itself ends a dispatcher that has only just started.
  return status == 0 || status == 128 + SIGTERM ? 0 : 1;
}

int run_dev(Context& context) {
  const auto real_config = context.named_config_path();
  if (context.has("database")) {
    throw BadInput("`dev` has a database of its own; to use yours, run `outbox run`");
  }
  if (real_config && context.has("hold")) {
    throw BadInput("--hold is for the local receivers; set each hold in " + *real_config);
  }
  if (real_config && context.has("no-digests")) {
    throw BadInput("--no-digests is for the local receivers; digests are set by [notify] in " + *real_config);
  }
  const Duration hold = context.duration("hold").value_or(kDevHold);
  if (real_config) read_secrets(context.config());
  const dev::DevWeb web =
      real_config ? dev_web(context.config(), *real_config) : dev::DevWeb{.smtp = dev_smtp(std::nullopt)};

  dev::Hangup hangup;
  os::Signals signals({SIGINT, SIGTERM, SIGHUP});
  Arrivals arrivals(context.json());
  std::optional<dev::DevReceivers> receivers;
  dev::Dev dev(real_config ? dev::DevTarget::real : dev::DevTarget::local);
  if (!real_config) {
    const auto show = [&](const auto& arrival) { arrivals.show(arrival); };
    receivers.emplace(show, show);
  }
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string web_url = dev.open(program, web);
  if (real_config) warn_of_another_port(web, web_url);
  const std::string config_path =
      real_config ? *real_config
                  : dev.save_config(receivers->config(hold) +
                                    (context.has("no-digests") ? "" : receivers->digest_config(web_url)));
  const Config config = load_config(config_path, context.sender_kinds());
  warn_of_refresh_tokens(config, dev.data_folder());
  if (!real_config) dev::Dev::save_example_agent(program);
  dev.start(program, config_path, published(config.destinations), published_settings(config));
  arrivals.announce(Json::object({{"event", "ready"},
                                  {"data", dev.data_folder()},
                                  {"config", config_path},
                                  {"agent_url_file", dev::kAgentUrlPath},
                                  {"web_url_file", dev::kWebUrlPath},
                                  {"agent_token_file", dev::kAgentTokenPath},
                                  {"smtp_url_file", dev.takes_mail() ? Json(dev::kSmtpUrlPath) : Json()},
                                  {"sign_in_link", dev.sign_in_link()}}),
                    dev_welcome(dev, config, real_config, dev_command_line(program)));

  serve_until_stopped(dev, signals, hangup);
  return stop_dev_dispatcher(dev.dispatcher(), signals);
}

}  // namespace

Command dev_command() {
  return {
      .name = "dev",
      .summary = "Try Outbox here, with a private database and local receivers",
      .details =
          "Runs a private PostgreSQL, the dispatcher and the review page, with the destinations email, "
          "charges and posts, "
          "and shows what arrives. Commands started in this folder find it with no flag, and the data stays "
          "in .outbox/. With --config or OUTBOX_CONFIG it sends to that file's real destinations, from a "
          "second private database, so that nothing queued as a trial reaches them. SIGHUP reloads the "
          "config, as for `outbox run`.",
      .options = {{.name = "hold",
                   .value = "DURATION",
                   .help =
                       "The local destinations' review window (default " + format_duration(kDevHold) + ")"},
                  {.name = "no-digests", .help = "Show no digests of what is about to leave"}},
      .examples = {"outbox dev", "outbox dev --hold 5m", "outbox dev --config outbox.toml"},
      .run = run_dev};
}

}  // namespace outbox::cli
