#include <functional>

#include "chat/service.h"
#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "config/config.h"
#include "mcp/http.h"
#include "mcp/tools.h"
#include "os/log.h"
#include "submission/server.h"
#include "web/server/call.h"
#include "web/server/service.h"

namespace outbox::cli {
namespace {

// The three options together take the place of the config's three settings.
std::optional<SmtpConfig> smtp_options(const Context& context) {
  const auto text = context.value("smtp-listen");
  const auto certificate = context.value("smtp-certificate");
  const auto key = context.value("smtp-key");
  if (!text && !certificate && !key) return std::nullopt;
  if (!text || certificate.has_value() != key.has_value()) {
    throw BadInput("--smtp-certificate and --smtp-key go together, and with --smtp-listen");
  }
  const auto address = os::parse_address(*text);
  if (!address) throw BadInput("--smtp-listen {}", os::kAddressRule);
  if (certificate && key) {
    return SmtpConfig{*address, TlsFiles{{"--smtp-certificate", *certificate}, {"--smtp-key", *key}}};
  }
  if (!address->is_loopback()) {
    throw BadInput("--smtp-listen {}. Add --smtp-certificate and --smtp-key", kSmtpTlsRule);
  }
  return SmtpConfig{*address};
}

WebConfig web_settings(Context& context) {
  WebConfig config = context.config_path() ? context.config().web : WebConfig{};
  if (const auto text = context.value("listen")) {
    const auto address = os::parse_address(*text);
    if (!address) throw BadInput("--listen {}", os::kAddressRule);
    config.listen = *address;
  }
  config.public_url = public_url_option(context).value_or(config.public_url);
  if (auto smtp = smtp_options(context)) config.smtp = std::move(smtp);
  return config;
}

web::Response answer_mcp(const web::Call& call, const std::string& name) {
  const bool single_types = call.number("single_types", 0, 1) == 1;
  mcp::OwnTools tools({.name = name, .run = [&](const mcp::Work& work) { return call.as_caller(work); }},
                      single_types ? mcp::SchemaTypes::single : mcp::SchemaTypes::lists);
  mcp::HttpAnswer answer = mcp::answer_post(call.request.body, call.request.headers, tools);
  return {.status = answer.status, .type = answer.type, .body = std::move(answer.body), .wait = answer.wait};
}

int run_web(Context& context) {
  const WebConfig config = web_settings(context);
  const std::string database_url = context.database_url();
  chat::Service chats(context.config_path() ? context.config().chats : std::vector<ChatConfig>(),
                      database_url);
  const web::Servers servers{answer_mcp, std::bind_front(&chat::Service::answer_slack, &chats)};
  std::optional<os::Address> smtp;
  const auto start_smtp = [&](web::Workers& workers) -> std::unique_ptr<web::SideServer> {
    if (!config.smtp) return nullptr;
    submission::Started started = submission::start_server(*config.smtp, workers);
    smtp = started.address;
    return std::move(started.server);
  };
  web::run_service(database_url, config, servers, start_smtp, [&](const std::string& url) {
    chats.start(config.public_url.empty() ? url : config.public_url);
    if (context.json()) {
      Json event = Json::object({{"event", "listening"}, {"url", url}});
      print_json_line(smtp ? event.set("smtp_port", smtp->port) : event);
    } else {
      if (smtp) log::info("taking mail on smtp://{}", smtp->text());
      log::info("listening on {}", url);
    }
  });
  return 0;
}

}  // namespace

std::optional<std::string> public_url_option(const Context& context) {
  const auto text = context.value("public-url");
  if (!text) return std::nullopt;
  auto url = parse_public_url(*text);
  if (!url) throw BadInput("--public-url {}", kPublicUrlRule);
  return url;
}

Command web_command() {
  return {
      .name = "web",
      .summary = "Serve the review page, the HTTP API, SMTP and the chats, until stopped",
      .details =
          "Needs a database login with the role outbox_web, and no config: from one it takes [web] and "
          "[chat], and "
          "reads no destination's secret. People and agents present tokens from `outbox token create`. It "
          "speaks plain HTTP, so put a TLS proxy in front of it for other machines. It takes mail by SMTP if "
          "it is given an address for that: the user name is a destination, and the password an agent's "
          "token.",
      .options = {{"listen", "ADDRESS", "An IP address and a port (default 127.0.0.1:8640); port 0 is any"},
                  {"public-url", "URL", "Where browsers reach it, if a proxy is in front"},
                  {"smtp-listen", "ADDRESS",
                   "Take mail by SMTP here, and ignore the config's smtp_ settings"},
                  {"smtp-certificate", "FILE", "For STARTTLS, which any address but loopback needs"},
                  {"smtp-key", "FILE", "That certificate's key"}},
      .examples = {"outbox web", "outbox web --smtp-listen 127.0.0.1:2525",
                   "outbox web --listen 127.0.0.1:9000 --public-url https://outbox.example.com"},
      .run = run_web};
}

}  // namespace outbox::cli
