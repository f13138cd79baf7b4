#include "config/web.h"

#include "config/table.h"
#include "core/text.h"
#include "os/files.h"

namespace outbox {
namespace {

constexpr std::size_t kLargestPemBytes = std::size_t{256} << 10U;

// A secret is one line and is read once, so these aren't secrets, though they are written like them.
std::optional<PemFile> read_pem_file(const Settings& web, std::string_view name) {
  const Json written = web.value(name);
  if (written.is_null()) return std::nullopt;
  if (written.is_string() && written.string().find("-----BEGIN") == std::string::npos) {
    return PemFile{web.place(name), web.path(name).value_or("")};
  }
  if (written.is_object() && written.members().size() == 1) {
    const Settings& source = *web.table(name);
    if (const auto path = source.path("file")) return PemFile{web.place(name), *path};
    if (const auto credential = config::credential_setting(source)) {
      return PemFile{web.place(name), *credential, true};
    }
  }
  web.fail(name, R"(must be the path of a PEM file, or { credential = "NAME" })");
}

std::optional<SmtpConfig> read_smtp(const Settings& web) {
  const auto text = web.text("smtp_listen");
  const auto certificate = read_pem_file(web, "smtp_certificate");
  const auto key = read_pem_file(web, "smtp_key");
  if (certificate && !key) web.fail("smtp_certificate", "needs smtp_key too");
  if (key && !certificate) web.fail("smtp_key", "needs smtp_certificate too");
  if (!text) {
    if (certificate) web.fail("smtp_certificate", "has no use without smtp_listen");
    return std::nullopt;
  }
  const auto address = os::parse_address(*text);
  if (!address) web.fail("smtp_listen", os::kAddressRule);
  if (certificate && key) return SmtpConfig{*address, TlsFiles{*certificate, *key}};
  if (!address->is_loopback()) web.fail("smtp_listen", "{}. Set smtp_certificate and smtp_key", kSmtpTlsRule);
  return SmtpConfig{*address};
}

}  // namespace

std::string PemFile::path() const {
  return is_credential ? config::credential_path(name) : name;
}

std::string PemFile::read() const {
  try {
    return os::read_text_file(path(), kLargestPemBytes);
  } catch (const Error& error) {
    throw BadInput("{} can't be read as a PEM file: {}", place, error.what());
  }
}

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
  config.smtp = read_smtp(web);
  return config;
}

}  // namespace outbox
