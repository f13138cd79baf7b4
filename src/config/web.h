// The config's [web] table.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/settings.h"
#include "os/listen.h"

namespace outbox {

// A certificate or a key. Nothing is read until read() is called, so a process that may not read it can load
// the config.
struct PemFile {
  // The setting or the option that names it, for errors.
  std::string place;
  // A path, or the name of a systemd credential.
  std::string name;
  bool is_credential = false;

  // Both throw Error(bad_input).
  std::string path() const;
  std::string read() const;
};

struct TlsFiles {
  PemFile certificate;
  PemFile key;
};

// Where `outbox web` takes SMTP submissions. An address that isn't loopback needs `tls`.
struct SmtpConfig {
  os::Address listen;
  std::optional<TlsFiles> tls;
};

// Completes a sentence about such an address.
inline constexpr std::string_view kSmtpTlsRule =
    "is not on loopback, so it needs a certificate and its key: tokens may cross a network only under "
    "STARTTLS";

struct WebConfig {
  os::Address listen{"127.0.0.1", os::kUsualWebPort};
  // As a browser writes an origin: "https://outbox.example.com". Empty if it isn't set.
  std::string public_url;
  std::optional<bool> public_metrics;
  std::optional<SmtpConfig> smtp;

  // Whether /metrics needs no token.
  bool metrics_are_public() const {
    return public_metrics.value_or(listen.is_loopback() && public_url.empty());
  }
  // Where a person finds the review page.
  std::string page_url() const { return public_url.empty() ? "http://" + listen.text() : public_url; }
};

// Completes a sentence about a value that parse_public_url() refuses.
inline constexpr std::string_view kPublicUrlRule =
    "must be an http or https URL with no path, like https://outbox.example.com";

std::optional<std::string> parse_public_url(std::string_view text);

WebConfig read_web(const Settings& web);

}  // namespace outbox
