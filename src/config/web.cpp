#include "config/web.h"

#include "core/text.h"

namespace outbox {

std::optional<std::string> parse_public_url(std::string_view text) {
  std::string url = ascii_lower(text);
  if (url.ends_with('/')) url.pop_back();
  const bool secure = url.starts_with("https://");
  if (!secure && !url.starts_with("http://")) return std::nullopt;
  const std::string_view usual_port = secure ? ":443" : ":80";
  if (url.ends_with(usual_port)) url.resize(url.size() - usual_port.size());
  const std::string host = url.substr(url.find("//") + 2);
  if (host.empty() || host.starts_with(':') ||
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") != std::string::npos) {
    return std::nullopt;
  }
  return url;
}

WebConfig read_web(const Settings& web) {
  WebConfig config;
  if (const auto text = web.text("listen")) {
    const auto address = os::parse_address(*text);
    if (!address) web.fail("listen", os::kAddressRule);
    config.listen = *address;
  }
  if (const auto text = web.text("public_url")) {
    const auto url = parse_public_url(*text);
    if (!url) web.fail("public_url", kPublicUrlRule);
    config.public_url = *url;
  }
  config.public_metrics = web.flag("public_metrics");
  return config;
}

}  // namespace outbox
