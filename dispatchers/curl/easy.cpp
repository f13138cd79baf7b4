#include "curl/easy.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <mutex>
#include <system_error>

#include "core/error.h"
#include "core/text.h"
#include "os/limits.h"

namespace outbox::curl {
namespace {

// Reading the system's authorities costs far more than a handshake. A replaced file still counts soon.
[[maybe_unused]] constexpr long kCaCacheSeconds = 60;

// Under CURLOPT_NOSIGNAL, older libcurl lets OpenSSL raise SIGPIPE. Unlike SIG_IGN, a handler isn't
// inherited by child programs.
void survive_broken_pipes() {
  struct sigaction action {};
  if (sigaction(SIGPIPE, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
}

// Without this limit, a killed process's socket goes on retransmitting a call long after it was given up.
int limit_retransmission(void* milliseconds, curl_socket_t socket, curlsocktype /*purpose*/) {
  const int failed = setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds, sizeof(unsigned));
  return failed != 0 ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

}  // namespace

void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
      throw Error(Failure::failed, "libcurl can't start");
    survive_broken_pipes();
  });
}

void List::append(const std::string& item) {
  curl_slist* head = curl_slist_append(items_.get(), item.c_str());
  if (head == nullptr) throw std::bad_alloc();
  if (!items_) items_.reset(head);
}

Easy::Easy(const Options& options)
    : user_timeout_ms_(static_cast<unsigned>(std::clamp<Duration::rep>(options.timeout.count(), 1, INT_MAX))),
      ca_file_(options.ca_file) {
  initialize();
  handle_.reset(curl_easy_init());
  if (!handle_) throw std::bad_alloc();
  set(CURLOPT_ERRORBUFFER, message_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_TCP_NODELAY, 1L);
  set(CURLOPT_SOCKOPTFUNCTION, limit_retransmission);
  set(CURLOPT_SOCKOPTDATA, &user_timeout_ms_);
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(user_timeout_ms_));
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  set(CURLOPT_QUICK_EXIT, 1L);  // a timeout doesn't wait for a name lookup that hangs
#endif
  limit_protocols(options.protocols);
  verify_peers();
}

void Easy::limit_protocols(const std::string& protocols) {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  set(CURLOPT_PROTOCOLS_STR, protocols);
#else
  const long mail = CURLPROTO_SMTP | CURLPROTO_SMTPS;
  const long web = CURLPROTO_HTTP | CURLPROTO_HTTPS;
  const long mailbox = CURLPROTO_IMAP | CURLPROTO_IMAPS;
  const long other = protocols.starts_with("imap") ? mailbox : web;
  set(CURLOPT_PROTOCOLS, protocols.starts_with("smtp") ? mail : other);
#endif
}

void Easy::verify_peers() {
  set(CURLOPT_SSL_VERIFYPEER, 1L);
  set(CURLOPT_SSL_VERIFYHOST, 2L);
  set(CURLOPT_SSL_SESSIONID_CACHE, 0L);  // a resumed session is never verified, whatever has changed since
  set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  const char* bundle = nullptr;
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  curl_easy_getinfo(get(), CURLINFO_CAINFO, &bundle);
  curl_easy_setopt(get(), CURLOPT_CA_CACHE_TIMEOUT, kCaCacheSeconds);  // not every TLS library has a cache
#endif
  if (ca_file_) set(CURLOPT_CAINFO, *ca_file_);
  // The system's folder would be trusted beside `ca_file`, and it turns the cache off.
  if (ca_file_ || bundle != nullptr)
    curl_easy_setopt(get(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

void Easy::require(CURLoption option, CURLcode code) {
  if (code == CURLE_OK) return;
  const curl_easyoption* known = curl_easy_option_by_id(option);
  throw Error(Failure::failed, fmt::format("libcurl refused the option {}: {}",
                                           known != nullptr ? known->name : "?", curl_easy_strerror(code)));
}

std::string Easy::explain(CURLcode code) const {
  const std::string_view message = message_.data();
  long number = 0;
  curl_easy_getinfo(get(), CURLINFO_OS_ERRNO, &number);
  const std::string cause =
      number == 0 ? "" : ": " + ascii_lower(std::generic_category().message(static_cast<int>(number)));
  // Looking up a name takes a thread and descriptors.
  if (code == CURLE_OUT_OF_MEMORY || message.find("thread failed to start") != std::string_view::npos ||
      (code == CURLE_COULDNT_RESOLVE_HOST && !os::has_spare_files())) {
    os::note_if_shortage(ENOMEM);
    return "this process is short of files, threads or memory";
  }
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return "the host name wasn't found";
    case CURLE_COULDNT_CONNECT:
      return "couldn't connect" + cause;
    case CURLE_OPERATION_TIMEDOUT:
      return "timed out";
    case CURLE_GOT_NOTHING:
      return "the server closed the connection";
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
      return "the connection broke" + cause;
    case CURLE_SSL_CONNECT_ERROR:
      // Also what OpenSSL makes of a certificate whose issuer has a trusted name and another key.
      return "the TLS handshake failed: check that this port speaks TLS 1.2 or later, and any ca_file";
    case CURLE_SSL_CACERT_BADFILE:
      return fmt::format("the trusted certificates in {} can't be read as a PEM file in ASCII or UTF-8",
                         ca_file_.value_or("the system's bundle"));
    case CURLE_PEER_FAILED_VERIFICATION: {
      // What follows this prefix is one of OpenSSL's fixed phrases.
      constexpr std::string_view kPrefix = "certificate problem: ";
      const std::size_t at = message.find(kPrefix);
      std::string_view reason = "it may be from an unknown authority (see ca_file)";
      if (at != std::string_view::npos) reason = message.substr(at + kPrefix.size());
      if (message.find("subject name") != std::string_view::npos) reason = "it is for another host";
      return fmt::format("the server's TLS certificate isn't trusted: {}", reason);
    }
    default:
      return curl_easy_strerror(code);
  }
}

}  // namespace outbox::curl
