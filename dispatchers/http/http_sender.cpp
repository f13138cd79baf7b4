#include "http/http_sender.h"

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/error.h"
#include "http/client.h"
#include "http/endpoint.h"
#include "http/form.h"
#include "http/reply.h"
#include "http/url_probe.h"

namespace outbox::http {
namespace {

ClientOptions client_options(const Settings& settings) {
  ClientOptions options{.ca_file = settings.path("ca_file")};
  options.timeout = settings.duration("timeout", 1ms).value_or(options.timeout);
  return options;
}

class HttpSender : public Sender {
 public:
  explicit HttpSender(const Settings& settings)
      : endpoint_(settings),
        method_(settings.choice("method", {"POST", "PUT", "PATCH", "DELETE"})),
        form_(settings.choice("encoding", {"json", "form"}) == "form"),
        options_(client_options(settings)),
        client_(options_) {
    const auto& url = endpoint_.plain_url();
    if (options_.ca_file && url && url->fixed().scheme != "https") {
      settings.fail("ca_file", "has no effect unless the url starts with https://");
    }
  }

  Description describe() const {
    Json fields = Json::array();
    if (const auto& url = endpoint_.plain_url()) {
      for (const std::string& name : url->names()) {
        fields.push_back(Json::object(
            {{"name", name}, {"type", "url_part"}, {"required", true}, {"description", "Goes in the URL."}}));
      }
    }
    const bool object = form_ || !fields.items().empty();
    return {.shape = Json::object({{"object", object}, {"fields", fields}}), .timeout = options_.timeout};
  }

  Outcome send(const Action& action, Gate& gate) override {
    std::optional<Access> access;
    Request request;
    try {
      access = endpoint_.open();
      request = render(action, *access);
    } catch (const Error& error) {
      return {.fact = access ? Fact::rejected : Fact::destination_down, .error = error.what()};
    }
    const std::string_view body = request.body ? std::string_view(*request.body) : "";
    const Digest digest{hash_of({request.method, request.url, body, access->account})};
    const Response response = client_.exchange(request, [&] { return gate.pass(digest); });
    if (response.status == 401) endpoint_.forget();
    return outcome_of(response, access->secrets);
  }

  std::string check() override {
    const curl::Url url = endpoint_.open().url.fixed();
    client_.connect(url.origin());
    return fmt::format("connected{}, {}; no request was sent, so credentials and path are untested",
                       endpoint_.plain_url() ? fmt::format(" to {}:{}", url.host, url.port) : "",
                       url.scheme == "https" ? "TLS certificate verified" : "without TLS");
  }

 private:
  Request render(const Action& action, const Access& access) const {
    Request request{.method = method_, .url = access.url.fill(action.payload), .headers = access.headers};
    const auto by_default = [&](const char* name, const char* value) {
      if (find_header(request.headers, name) == nullptr) request.headers.emplace_back(name, value);
    };
    // Some frameworks answer a refusal with a redirect unless the client asks for JSON.
    by_default("Accept", "application/json, */*");

    std::optional<Json> remainder;  // a large payload is copied only if it has to change
    if (!access.url.names().empty()) remainder = access.url.remainder(action.payload);
    const Json& content = remainder ? *remainder : action.payload;
    if (method_ == "DELETE" && content == Json::object()) return request;  // many servers refuse its body
    request.body = form_ ? encode_form(content) : content.dump();
    by_default("Content-Type", form_ ? "application/x-www-form-urlencoded" : "application/json");
    return request;
  }

  Endpoint endpoint_;
  std::string method_;
  bool form_;
  ClientOptions options_;
  Client client_;
};

}  // namespace

SenderKind kind() {
  return {.name = "http",
          .describe = [](const Settings& settings) { return HttpSender(settings).describe(); },
          .create = [](const Settings& settings) -> std::unique_ptr<Sender> {
            return std::make_unique<HttpSender>(settings);
          },
          .probe_setting = "url",
          .create_probe = create_url_probe};
}

}  // namespace outbox::http
