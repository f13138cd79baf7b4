#include "store/url.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace outbox::store {
namespace {

using LibpqOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

// A list of what is kept, so that a secret which a later libpq adds is left out.
constexpr std::array<std::string_view, 23> kServerKeywords{"channel_binding",
                                                           "connect_timeout",
                                                           "gssencmode",
                                                           "host",
                                                           "hostaddr",
                                                           "keepalives",
                                                           "keepalives_count",
                                                           "keepalives_idle",
                                                           "keepalives_interval",
                                                           "load_balance_hosts",
                                                           "options",
                                                           "port",
                                                           "requirepeer",
                                                           "ssl_max_protocol_version",
                                                           "ssl_min_protocol_version",
                                                           "sslcrl",
                                                           "sslcrldir",
                                                           "sslmode",
                                                           "sslnegotiation",
                                                           "sslrootcert",
                                                           "sslsni",
                                                           "target_session_attrs",
                                                           "tcp_user_timeout"};

std::string url_component(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
  std::string encoded;
  for (const char byte : text) {
    encoded += kPlain.find(byte) != std::string_view::npos
                   ? std::string(1, byte)
                   : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

// "a:5432,[::1]:5433", which is where every driver expects hosts. Empty if one is a socket's folder.
std::string url_hosts(const UrlSettings& settings) {
  const std::string host_list = setting_of(settings, "host");
  const std::string port_list = setting_of(settings, "port");
  const auto hosts = split(host_list, ',');
  const auto ports = split(port_list, ',');
  if (ports.size() > 1 && ports.size() != hosts.size()) return "";
  std::vector<std::string> servers;
  for (const std::string_view host : hosts) {
    const std::string plain = replace_all(host, ":", "");
    if (host.empty() || url_component(plain) != plain) return "";
    const std::string_view port = ports.empty() ? "" : ports[ports.size() == 1 ? 0 : servers.size()];
    servers.push_back((plain == host ? plain : fmt::format("[{}]", host)) + (port.empty() ? "" : ":") +
                      url_component(port));
  }
  return join(servers, ",");
}

// Another login may not take the role that the owner's options switch to.
std::string options_without_role(const std::string& options) {
  std::vector<std::string> kept;
  for (const std::string_view word : split(options, ' ')) {
    if (word.starts_with("role=") && !kept.empty() && kept.back() == "-c") {
      kept.pop_back();
    } else if (!word.starts_with("-crole=") && !word.starts_with("--role=")) {
      kept.emplace_back(word);
    }
  }
  return join(kept, " ");
}

[[noreturn]] void throw_malformed_url() {
  throw BadInput(
      "the database URL is malformed: write it like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
      "with special characters percent-encoded");
}

}  // namespace

UrlSettings parse_url(const std::string& url) {
  // libpq's complaints about a malformed URL quote it, password and all.
  const LibpqOptions given(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!given) throw_malformed_url();
  UrlSettings settings;
  for (const auto* option = given.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr && *option->val != '\0') settings[option->keyword] = option->val;
  }
  return settings;
}

void refuse_shifted_password(const UrlSettings& settings) {
  const std::string host = setting_of(settings, "host");
  if ((host.find('@') != std::string::npos && !host.starts_with('@') &&
       host.find('/') == std::string::npos) ||
      setting_of(settings, "dbname").find('@') != std::string::npos ||
      setting_of(settings, "port").find_first_not_of("0123456789,") != std::string::npos) {
    throw_malformed_url();
  }
}

UrlSettings server_settings(const std::string& url) {
  const UrlSettings written = parse_url(url);
  // Only a connection resolves a service's name. This one is closed before it has sent anything.
  const std::unique_ptr<PGconn, decltype(&PQfinish)> begun(PQconnectStart(url.c_str()), PQfinish);
  const LibpqOptions resolved(PQconninfo(begun.get()), PQconninfoFree);
  UrlSettings settings;
  for (const auto* option = resolved.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val == nullptr || std::ranges::count(kServerKeywords, option->keyword) == 0) continue;
    const bool is_default = option->compiled != nullptr && std::string_view(option->val) == option->compiled;
    if (!is_default || written.contains(option->keyword)) settings[option->keyword] = option->val;
  }
  settings["options"] = options_without_role(settings["options"]);
  for (const char* file : {"sslrootcert", "sslcrl", "sslcrldir"}) {
    std::string& path = settings[file];
    if (!path.empty() && path != "system") path = std::filesystem::absolute(path);
  }
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

std::string format_url(UrlSettings settings) {
  const auto take = [&](const char* keyword) {
    const auto found = settings.extract(keyword);
    return found ? url_component(found.mapped()) : "";
  };
  std::string url = "postgresql://";
  if (settings.contains("user")) {
    url += take("user");
    url += settings.contains("password") ? ":" + take("password") + "@" : "@";
  }
  if (const std::string hosts = url_hosts(settings); !hosts.empty()) {
    url += hosts;
    settings.erase("host");
    settings.erase("port");
  }
  url += "/" + take("dbname");
  char separator = '?';
  for (const auto& [keyword, value] : settings) {
    url += fmt::format("{}{}={}", separator, keyword, url_component(value));
    separator = '&';
  }
  return url;
}

bool names_socket(const UrlSettings& settings) {
  const std::string host = setting_of(settings, "host");
  return !settings.contains("hostaddr") && host.find(',') == std::string::npos &&
         (host.empty() || host.starts_with('/') || host.starts_with('@'));
}

std::string setting_of(const UrlSettings& settings, const std::string& keyword) {
  const auto found = settings.find(keyword);
  return found == settings.end() ? "" : found->second;
}

}  // namespace outbox::store
