// The config's [web] table.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/settings.h"
#include "os/listen.h"

namespace outbox {

struct WebConfig {
  os::Address listen{"127.0.0.1", os::kUsualWebPort};
  // As a browser writes an origin: "https://outbox.example.com". Empty if it isn't set.
  std::string public_url;
  std::optional<bool> public_metrics;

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
