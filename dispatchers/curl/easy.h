// libcurl's handle and list, set up as every sender needs them. One thread at a time may use a handle.
#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "core/duration.h"

namespace outbox::curl {

// Call before any libcurl function that needs global state; Easy does. Thread-safe.
void initialize();

class List {
 public:
  void append(const std::string& item);
  curl_slist* get() const { return items_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> items_{nullptr, curl_slist_free_all};
};

struct Options {
  // The only schemes that the handle will speak: "http,https" or "smtp,smtps".
  std::string protocols;
  // Trusted in place of the system's authorities.
  std::optional<std::string> ca_file;
  // Bounds connecting, and the time for which the kernel retransmits. The caller bounds the rest.
  Duration timeout = 30s;
};

// Verifies certificates and host names, uses no signals, and ignores the environment's proxy variables.
class Easy {
 public:
  explicit Easy(const Options& options);
  Easy(const Easy&) = delete;
  Easy& operator=(const Easy&) = delete;

  // Throws Error if libcurl refuses. Numbers must be `long` or `curl_off_t`, as the option demands.
  template <typename Value>
  void set(CURLoption option, Value value) {
    require(option, curl_easy_setopt(get(), option, value));
  }
  void set(CURLoption option, const std::string& text) { set(option, text.c_str()); }

  CURLcode perform() const { return curl_easy_perform(get()); }

  // Why a transfer failed. libcurl's own messages quote hosts and URLs, which may be secret; this doesn't.
  std::string explain(CURLcode code) const;

  CURL* get() const { return handle_.get(); }

 private:
  static void require(CURLoption option, CURLcode code);
  void limit_protocols(const std::string& protocols);
  void verify_peers();

  unsigned user_timeout_ms_;
  std::optional<std::string> ca_file_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{nullptr, curl_easy_cleanup};
};

}  // namespace outbox::curl
