#include "http/client.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/error.h"
#include "core/json_input.h"
#include "core/text.h"
#include "curl/easy.h"
#include "curl/sockets.h"
#include "http/reply/content.h"

namespace outbox::http {

using Multi = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;

// Holds the parsed certificate authorities, known addresses, a kept connection and a handle between requests.
// Not in the anonymous namespace, because Client::Sessions holds them.
struct Session {
  curl::Sockets sockets;
  Multi multi{curl_multi_init(), curl_multi_cleanup};
  std::optional<curl::Easy> easy;
};

namespace {

using Clock = std::chrono::steady_clock;

struct Transfer {
  const std::function<bool()>& may_send;
  const std::function<bool(std::string_view)>& has_enough;
  const curl::Sockets& sockets;
  const curl::Easy& easy;
  Duration timeout;
  Clock::time_point deadline = Clock::now() + timeout;
  int starts = 0;
  bool left = false;
  bool hung_up_early = false;
  int header_lines = 0;
  bool headers_ended = false;
  std::string body;
};

// Runs after TCP and TLS set-up, before each request that libcurl makes. When a reused connection dies
// before the reply, libcurl repeats even a POST and reports success: refusing the second call stops that.
int before_request(void* context, char* /*address*/, char* /*local*/, int /*port*/, int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  if (++transfer.starts > 1 || !transfer.may_send()) return CURL_PREREQFUNC_ABORT;
  // Writing to a connection that closed during the wait would put the call in doubt for nothing.
  transfer.hung_up_early = transfer.sockets.closed_by_server();
  if (transfer.hung_up_early) return CURL_PREREQFUNC_ABORT;
  transfer.left = true;
  transfer.deadline = Clock::now() + transfer.timeout;
  return CURL_PREREQFUNC_OK;
}

// 0 until a status has come that isn't interim (1xx).
int final_status(const curl::Easy& easy) {
  long status = 0;
  curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
  return status >= 200 ? static_cast<int>(status) : 0;
}

// libcurl keeps the headers itself, but neither bounds their number nor tells whether they all came.
std::size_t on_header_line(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  constexpr int kMostLines = 5000;
  auto& transfer = *static_cast<Transfer*>(context);
  const std::string_view line(bytes, count);
  if ((line == "\r\n" || line == "\n") && final_status(transfer.easy) != 0) transfer.headers_ended = true;
  return ++transfer.header_lines <= kMostLines ? count : 0;
}

std::size_t on_body_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const std::size_t kept = std::min(count, kMostReplyBytes - transfer.body.size());
  try {
    transfer.body.append(bytes, kept);
    if (transfer.has_enough && transfer.has_enough({bytes, kept})) return 0;
  } catch (const std::exception&) {
    return 0;  // the body is cut short, and the status stands
  }
  return kept;
}

// Leaves out trailers, and the headers of interim replies.
void read_headers(const curl::Easy& easy, Response& response) {
  constexpr std::size_t kUsualHeaders = 16;
  response.headers.reserve(kUsualHeaders);
  std::size_t room = kMostHeaderBytes;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(easy.get(), CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = ascii_lower(trim(header->name));
    const std::string_view value = trim(header->value);
    const std::size_t line_bytes = name.size() + value.size() + std::string_view(": \r\n").size();
    if (line_bytes > room) {
      response.headers_cut = true;
      continue;
    }
    room -= line_bytes;
    const auto known = std::ranges::find(response.headers, name, &Headers::value_type::first);
    if (known == response.headers.end()) {
      response.headers.emplace_back(std::move(name), value);
    } else {
      known->second.append(", ").append(value);
    }
  }
}

curl::Options curl_options(const ClientOptions& options) {
  return {.protocols = "http,https", .ca_file = options.ca_file, .timeout = options.timeout};
}

void aim(curl::Easy& easy, const std::string& url) {
  easy.set(CURLOPT_URL, url);
  easy.set(CURLOPT_PATH_AS_IS, 1L);
  easy.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
}

curl::Easy& handle_of(Session& session, const ClientOptions& options) {
  if (session.easy) return *session.easy;
  curl::Easy& easy = session.easy.emplace(curl_options(options));
  session.sockets.attach(easy);
  easy.set(CURLOPT_USERAGENT, "outbox");
  easy.set(CURLOPT_PREREQFUNCTION, before_request);
  easy.set(CURLOPT_HEADERFUNCTION, on_header_line);
  easy.set(CURLOPT_WRITEFUNCTION, on_body_bytes);
  return easy;
}

// Replaces all that an earlier request set. `lines` and the request's body must outlive the transfer.
void load_request(curl::Easy& easy, curl::List& lines, const Request& request, bool keep_alive) {
  aim(easy, request.url);
  easy.set(CURLOPT_CUSTOMREQUEST, request.method);
  easy.set(CURLOPT_POSTFIELDSIZE_LARGE, request.body ? static_cast<curl_off_t>(request.body->size()) : 0);
  easy.set(CURLOPT_POSTFIELDS, request.body ? request.body->data() : "");
  if (!request.body) easy.set(CURLOPT_HTTPGET, 1L);
  // To libcurl, "Name;" is an empty header and "Name:" is none.
  for (const auto& [name, value] : request.headers) lines.append(name + (value.empty() ? ";" : ": " + value));
  lines.append("Expect:");  // a 417 would make libcurl send again
  if (!keep_alive) {
    lines.append("Connection: close");
    easy.set(CURLOPT_FORBID_REUSE, 1L);
  }
  easy.set(CURLOPT_HTTPHEADER, lines.get());
}

// libcurl's own timeout can't leave out the wait in `may_send`, so the deadline is kept here.
CURLcode drive(CURLM* multi, CURL* easy, const Transfer& transfer, const std::function<bool()>& abandon) {
  if (curl_multi_add_handle(multi, easy) != CURLM_OK) return CURLE_FAILED_INIT;
  CURLcode code = CURLE_FAILED_INIT;
  int count = 0;
  while (curl_multi_perform(multi, &count) == CURLM_OK) {
    if (const CURLMsg* done = curl_multi_info_read(multi, &count)) {
      code = done->data.result;
      break;
    }
    const auto remaining = std::chrono::ceil<Duration>(transfer.deadline - Clock::now());
    if (remaining <= 0ms) {
      code = CURLE_OPERATION_TIMEDOUT;
      break;
    }
    if (abandon && abandon()) {
      code = CURLE_ABORTED_BY_CALLBACK;
      break;
    }
    const int wait_ms = static_cast<int>(std::min<Duration>(remaining, 1s).count());
    if (curl_multi_poll(multi, nullptr, 0, wait_ms, nullptr) != CURLM_OK) break;
  }
  curl_multi_remove_handle(multi, easy);
  return code;
}

std::string failure_of(const curl::Easy& easy, CURLcode code, const Transfer& transfer) {
  if (code == CURLE_OPERATION_TIMEDOUT) return "timed out after " + format_duration(transfer.timeout);
  if (transfer.starts > 1 || transfer.hung_up_early) return "the server closed the connection";
  if (transfer.left && code == CURLE_UNSUPPORTED_PROTOCOL) return "the server's answer isn't HTTP";
  return easy.explain(code);
}

}  // namespace

// Idle sessions, one for each thread that was ever busy at once.
class Client::Sessions {
 public:
  std::unique_ptr<Session> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<Session>());
    auto session = std::move(idle_.back());
    idle_.pop_back();
    if (!session->multi) throw std::bad_alloc();
    return session;
  }

  void give_back(std::unique_ptr<Session> session) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(session));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Session>> idle_;
};

Client::Client(ClientOptions options)
    : options_(std::move(options)), sessions_(std::make_unique<Sessions>()) {}

Client::~Client() = default;

Response Client::exchange(const Request& request, const std::function<bool()>& may_send,
                          const ExchangeOptions& exchange_options) {
  auto session = sessions_->take();
  curl::Easy& easy = handle_of(*session, options_);
  Transfer transfer{.may_send = may_send,
                    .has_enough = exchange_options.has_enough,
                    .sockets = session->sockets,
                    .easy = easy,
                    .timeout = exchange_options.timeout.value_or(options_.timeout)};
  curl::List lines;
  load_request(easy, lines, request, options_.keep_alive);
  easy.set(CURLOPT_PREREQDATA, &transfer);
  easy.set(CURLOPT_HEADERDATA, &transfer);
  easy.set(CURLOPT_WRITEDATA, &transfer);
  const CURLcode code = drive(session->multi.get(), easy.get(), transfer, options_.abandon);

  Response response{.status = transfer.left ? final_status(easy) : 0, .body = std::move(transfer.body)};
  if (response.status != 0) {
    response.headers_cut = response.truncated = !transfer.headers_ended;
    read_headers(easy, response);
  }
  // The code never proves that nothing left: a hidden repeat may end in "couldn't connect".
  response.request_left = transfer.left;
  response.hung_up_early = transfer.hung_up_early;
  curl_off_t uploaded = 0;
  curl_easy_getinfo(easy.get(), CURLINFO_SIZE_UPLOAD_T, &uploaded);
  response.request_cut = request.body && uploaded < static_cast<curl_off_t>(request.body->size());
  if (code != CURLE_OK) {
    response.truncated = true;
    response.failure = failure_of(easy, code, transfer);
    session->easy.reset();  // it would give this failure's errno for the next one
  } else if (response.status == 0) {
    response.failure = "the server gave no final status";
  }
  decode_content(response);
  if (transfer.starts > 0)
    sessions_->give_back(std::move(session));  // otherwise it would only hold descriptors
  return response;
}

void Client::connect(const std::string& url) const {
  curl::Easy easy(curl_options(options_));
  aim(easy, url);
  easy.set(CURLOPT_CONNECT_ONLY, 1L);
  const CURLcode code = easy.perform();
  if (code != CURLE_OK) throw Error(Failure::failed, easy.explain(code));
}

}  // namespace outbox::http
