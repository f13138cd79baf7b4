#include "http/url_probe.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"
#include "http/client.h"
#include "http/endpoint.h"
#include "http/reply.h"

namespace outbox::http {
namespace {

constexpr std::size_t kMostProbeMebibytes = 8;
constexpr Duration kProbeTimeout = 10s;

ClientOptions probe_options(const Settings& probe, const std::optional<std::string>& default_ca_file) {
  const auto ca_file = probe.path("ca_file");
  return {.ca_file = ca_file ? ca_file : default_ca_file,
          .timeout = probe.duration("timeout", 1ms).value_or(kProbeTimeout),
          .most_body_bytes = kMostProbeMebibytes * 1024 * 1024};
}

// What the URL's placeholders read. Of a payload, which may be large, only the members that they name.
Json placeholder_values(const UrlTemplate& url, const Action& action) {
  Json values = Json::object();
  for (const std::string& name : url.names()) {
    const std::string member = name.substr(0, name.find('.'));
    if (const Json* value = action.payload.is_object() ? action.payload.find(member) : nullptr) {
      values.set(member, *value);
    }
  }
  values.set("outbox", Json::object({{"key", action.key}, {"id", action.id}}));
  return values;
}

// 1 equals 1.0, but two long ids that round to the same double differ.
bool is_wanted_value(const Json& found, const Json& wanted) {
  if (found == wanted) return true;
  return found.is_number() && wanted.is_number() &&
         (found.text() + wanted.text()).find_first_of(".eE") != std::string::npos &&
         found.real() == wanted.real();
}

Finding unanswered(std::string why) {
  return {.error = std::move(why)};
}

// A cache's copy may be from before the call arrived.
Finding absent_unless_cached(const Response& response) {
  const std::string* age = find_header(response.headers, "age");
  if (age != nullptr && age->find_first_of("123456789") != std::string::npos) {
    return unanswered("a cache answered in the server's place, so its answer may be out of date");
  }
  return {.answer = Answer::no};
}

Finding present(Response response, const std::vector<std::string>& secrets) {
  if (response.body.size() > kMostBodyBytes) {
    response.body.resize(kMostBodyBytes);
    response.truncated = true;
  }
  return {.answer = Answer::yes, .result = outcome_of(response, secrets).result};
}

class UrlProbe : public Probe {
 public:
  UrlProbe(const Settings& probe, const Settings& destination)
      : endpoint_(probe),
        pointer_(probe.text("pointer")),
        equals_(probe.value("equals")),
        client_(probe_options(probe, std::nullopt)) {
    if (pointer_ && !pointer_->starts_with('/')) {
      probe.fail("pointer", R"(must be a JSON pointer, which starts with a slash: "/0" or "/data/id")");
    }
    if (!equals_.is_null() && !pointer_) probe.fail("equals", "needs a pointer to the value to compare");
    const auto& url = endpoint_.plain_url();
    if (url) check_url(probe, *url);
    if (ascii_lower(destination.value("kind").text()) != "http") return;
    home_.emplace(destination);
    if (url && home_->plain_url() && !same_origin(*url, *home_->plain_url())) {
      home_.reset();
    } else {
      home_client_.emplace(probe_options(probe, destination.path("ca_file")));
    }
  }

  Finding ask(const Action& action) override {
    try {
      Access access = endpoint_.open();
      const bool at_home = add_destinations_access(access);
      Request request{.url = access.url.fill(placeholder_values(access.url, action)),
                      .headers = access.headers};
      add_missing(request.headers, {{"Accept", "application/json, */*"},
                                    {"Cache-Control", "no-cache, no-store"},
                                    {"Pragma", "no-cache"}});
      Client& client = at_home && home_client_ ? *home_client_ : client_;
      Response response = client.exchange(request, [] { return true; });
      if (response.status == 401) {
        endpoint_.forget();
        if (at_home && home_) home_->forget();
      }
      return judge(std::move(response), access.secrets);
    } catch (const Error& error) {
      return unanswered(error.what());
    }
  }

 private:
  static void check_url(const Settings& probe, const UrlTemplate& url) {
    for (const std::string& name : url.names()) {
      if (split(name, '.').front() != "outbox" || name == "outbox.key" || name == "outbox.id") continue;
      probe.fail("url", fmt::format("has {{{}}}, but there are only {{outbox.key}} and {{outbox.id}}", name));
    }
    if (probe.path("ca_file") && url.fixed().scheme != "https") {
      probe.fail("ca_file", "has no effect unless the url starts with https://");
    }
  }

  static bool same_origin(const UrlTemplate& one, const UrlTemplate& other) {
    return ascii_lower(one.fixed().origin()) == ascii_lower(other.fixed().origin());
  }

  static void add_missing(Headers& headers, const Headers& more) {
    for (const auto& header : more) {
      if (find_header(headers, header.first) == nullptr) headers.push_back(header);
    }
  }

  // Returns whether the probe is on the destination's origin. Either URL may be a secret, known only now.
  bool add_destinations_access(Access& access) const {
    if (!home_) return false;
    const Access home = home_->open();
    if (!same_origin(access.url, home.url)) return false;
    add_missing(access.headers, home.headers);
    access.secrets.insert(access.secrets.end(), home.secrets.begin(), home.secrets.end());
    return true;
  }

  Finding judge(Response response, const std::vector<std::string>& secrets) const {
    const int status = response.status;
    if (status == 0) return unanswered(response.failure);
    if (status >= 300 && status != 404) {
      return unanswered(fmt::format("the server answered {}{}", status,
                                    status < 400 ? ", a redirect, which isn't followed" : ""));
    }
    if (status != 404 && !pointer_) return present(std::move(response), secrets);
    if (response.truncated) {
      return unanswered(response.body.size() >= kMostProbeMebibytes * 1024 * 1024
                            ? fmt::format("the reply is over {} MiB", kMostProbeMebibytes)
                            : "the reply broke off: " + response.failure);
    }
    if (status == 404) return absent_unless_cached(response);

    const auto document = Json::try_parse(response.body);
    if (!document) return unanswered(fmt::format("the server answered {}, but not with JSON", status));
    const Json* found = document->at_pointer(pointer_.value_or(""));
    if (found == nullptr || found->is_null() || (!equals_.is_null() && !is_wanted_value(*found, equals_))) {
      return absent_unless_cached(response);
    }
    // A list's item is what a "create" would have answered.
    if (found->is_object()) response.body = found->dump();
    return present(std::move(response), secrets);
  }

  Endpoint endpoint_;
  std::optional<std::string> pointer_;
  Json equals_;
  Client client_;
  // The destination, and a client that trusts its ca_file; unset if the probe can't be on its origin.
  std::optional<Endpoint> home_;
  std::optional<Client> home_client_;
};

}  // namespace

std::unique_ptr<Probe> create_url_probe(const Settings& probe, const Settings& destination) {
  return std::make_unique<UrlProbe>(probe, destination);
}

}  // namespace outbox::http
