#include "mcp/client/http_transport.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/crypto.h"
#include "core/error.h"
#include "core/json_input.h"
#include "http/client.h"
#include "http/endpoint.h"
#include "http/reply.h"
#include "http/reply/result.h"
#include "mcp/client/framing.h"
#include "mcp/client/request_headers.h"
#include "mcp/client/rpc.h"

namespace outbox::mcp_client {
namespace {

// For messages whose fate doesn't matter: a cancellation, and the end of a session.
constexpr Duration kTimeForCourtesy = 1s;
// A session's id may stand for the login. A short one can't, and would blank innocent text.
constexpr std::size_t kShortestSecretSession = 16;

// The account stands for the URL's token, also once that has been renewed.
std::string target_of(http::Access access) {
  access.url.set_token("");
  return hash_of({access.url.fill(Json::object()), access.account});
}

Duration time_until(Deadline deadline) {
  return std::max(std::chrono::ceil<Duration>(deadline - deadline_after(0ms)), Duration(1));
}

class HttpConnection : public Connection {
 public:
  HttpConnection(const http::Endpoint& endpoint, http::Client& client, Duration timeout)
      : endpoint_(endpoint), client_(client), timeout_(timeout) {}

  ~HttpConnection() override {
    if (session_.empty()) return;
    latest_.method = "DELETE";
    try {
      tell(latest_, std::nullopt, kTimeForCourtesy);
    } catch (const std::exception&) {  // the server drops it in its own time
    }
  }

  Reply exchange(const Request& request) override {
    http::Access access = endpoint_.open();
    const std::string target = target_of(access);
    const http::Request envelope = envelope_for(request, access);
    http::Request post = envelope;
    post.body = text_of(request);

    Reply reply;
    Deadline deadline = request.deadline;
    const auto may_send = [&] {
      if (!request.may_send) return true;
      const bool passed = request.may_send(target);
      deadline = deadline_after(timeout_);
      return passed;
    };
    const auto take = [&](std::string_view text) {
      for (Json& message : messages_in(text)) {
        if (!reply.response.is_null()) return;
        if (request.id != 0 && answered_id(message) == request.id) {
          reply.response = std::move(message);
        } else if (auto answer = answer_to(message); answer && deadline_after(0ms) < deadline) {
          tell(envelope, std::move(answer), time_until(deadline));
        }
      }
    };
    // A stream may stay open after the response, or wait for our answer before it.
    EventReader events;
    const auto has_enough = [&](std::string_view bytes) {
      for (const std::string& data : events.feed(bytes)) take(data);
      return !reply.response.is_null();
    };
    const http::Response response = client_.exchange(
        post, may_send,
        {.timeout = request.may_send ? timeout_ : time_until(deadline), .has_enough = has_enough});
    if (reply.response.is_null()) reply.response = response_in(response, request.id);

    if (request.method == "initialize") keep_session(response, envelope);
    const std::string* session = find_header(envelope.headers, "Mcp-Session-Id");
    if (session != nullptr && session->size() >= kShortestSecretSession) access.secrets.push_back(*session);
    reply.secrets = http::spellings_of(access.secrets);
    judge_status(reply, response, request, session != nullptr);
    const bool at_work = reply.response.is_null() && response.request_left && deadline_after(0ms) >= deadline;
    if (at_work && request.id != 0 && session != nullptr)
      tell(envelope, cancellation_of(request.id), kTimeForCourtesy);
    return reply;
  }

  bool can_carry(const Json& input_schema, std::string_view revision) const override {
    return revision != kStatelessRevision || has_valid_header_names(input_schema);
  }

 private:
  // A POST with all but its body.
  http::Request envelope_for(const Request& request, const http::Access& access) {
    http::Request post{.method = "POST", .url = access.url.fill(Json::object()), .headers = access.headers};
    post.headers.emplace_back("Content-Type", "application/json");
    post.headers.emplace_back("Accept", "application/json, text/event-stream");
    for (auto& header : mirrored_headers(request)) post.headers.push_back(std::move(header));
    const std::lock_guard lock(mutex_);
    if (session_.empty()) return post;
    post.headers.emplace_back("Mcp-Session-Id", session_);
    latest_ = post;
    return post;
  }

  void keep_session(const http::Response& response, const http::Request& envelope) {
    const std::string* session = find_header(response.headers, "mcp-session-id");
    if (response.status >= 300 || session == nullptr || !is_plain_ascii(*session)) return;
    const std::lock_guard lock(mutex_);
    session_ = *session;
    latest_ = envelope;
    latest_.headers.emplace_back("Mcp-Session-Id", session_);
  }

  void tell(http::Request request, std::optional<std::string> body, Duration limit) {
    request.body = std::move(body);
    client_.exchange(request, [] { return true; }, {.timeout = limit});
  }

  // The response in a whole body: plain JSON, or a stream that was compressed or lacks its last blank line.
  static Json response_in(const http::Response& response, std::int64_t id) {
    if (response.truncated || id == 0) return {};
    std::vector<std::string> texts = EventReader().feed(response.body + "\n\n");
    texts.push_back(response.body);
    for (const std::string& text : texts) {
      for (Json& message : messages_in(text)) {
        if (answered_id(message) == id) return std::move(message);
      }
    }
    return {};
  }

  // A status means what it does for an HTTP destination. But a server may send 4xx or 5xx with the error of a
  // tool that has run, so a response outweighs any status that isn't about the account.
  void judge_status(Reply& reply, const http::Response& response, const Request& request, bool in_session) {
    const int status = response.status;
    if (!reply.response.is_null() && status < 300) return;
    auto [outcome, cause] = http::judge_call(response, reply.secrets, {.error_pointers = {"/error/message"}});
    if (cause == http::Cause::credentials) endpoint_.forget();
    if (outcome.fact == Fact::destination_down && !reply.response["error"].is_null()) reply.response = {};
    reply.turned_away = outcome.fact == Fact::rejected;
    if (!reply.response.is_null()) return;
    if (outcome.fact == Fact::delivered && request.id != 0) {
      const std::string reason = response.failure.empty() ? "its reply holds none" : response.failure;
      outcome = {.result = std::move(outcome.result),
                 .error = fmt::format("the server answered {}, but no answer to the request came: {}", status,
                                      response.body.size() < kMostReplyBytes ? reason : "it is over 8 MB"),
                 .arrived = true};
    }
    // The specification has 404 for a session that has ended, and many servers send 400.
    const bool names_session = ascii_lower(response.body).find("session") != std::string::npos;
    reply.spent = in_session && (status == 404 || (status == 400 && names_session));
    if (reply.spent) outcome = {.fact = Fact::try_later, .error = "the server has ended the session"};
    reply.failure = std::move(outcome);
  }

  const http::Endpoint& endpoint_;
  http::Client& client_;
  const Duration timeout_;

  std::mutex mutex_;
  std::string session_;
  http::Request latest_;  // lets the session be ended without reading a secret
};

class HttpTransport : public Transport {
 public:
  HttpTransport(const Settings& settings, Duration timeout)
      : endpoint_(settings),
        client_({.ca_file = settings.path("ca_file"), .timeout = timeout}),
        timeout_(timeout) {
    for (const char* header :
         {"Accept", "Content-Type", "Mcp-Method", "Mcp-Name", "MCP-Protocol-Version", "Mcp-Session-Id"}) {
      http::refuse_header(settings, header, "Outbox, as MCP demands");
    }
    const auto& url = endpoint_.plain_url();
    if (url && !url->names().empty()) settings.fail("url", "can't have a placeholder: it is one server's");
    if (url && settings.path("ca_file") && url->fixed().scheme != "https") {
      settings.fail("ca_file", "has no effect unless the url starts with https://");
    }
  }

  std::unique_ptr<Connection> connect() override {
    return std::make_unique<HttpConnection>(endpoint_, client_, timeout_);
  }

  std::string fingerprint() override { return target_of(endpoint_.open()); }

  void forget_secrets() override {}  // a status tells when they were refused

  std::string check_without_login() override {
    client_.connect(endpoint_.open_for_check().url.fixed().origin());
    return "connected";
  }

 private:
  http::Endpoint endpoint_;
  http::Client client_;
  Duration timeout_;
};

}  // namespace

std::unique_ptr<Transport> http_transport(const Settings& settings, Duration timeout) {
  return std::make_unique<HttpTransport>(settings, timeout);
}

}  // namespace outbox::mcp_client
