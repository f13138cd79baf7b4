#include "web/server/app.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/nearest.h"
#include "core/text.h"
#include "web/routes.h"
#include "web/server/files.h"

namespace outbox::web {
namespace {

// The values of the pattern's placeholders, or nothing if the path doesn't fit it.
std::optional<Pairs> match_path(std::string_view pattern, const std::vector<std::string>& segments) {
  const auto wanted = split(pattern.substr(1), '/');
  if (wanted.size() != segments.size()) return std::nullopt;
  Pairs values;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index].starts_with('{') && !segments[index].empty()) {
      values.emplace_back(wanted[index].substr(1, wanted[index].size() - 2), segments[index]);
    } else if (wanted[index] != segments[index]) {
      return std::nullopt;
    }
  }
  return values;
}

// Finds the route and its path's parameters, or sets the refusal.
Admission route_request(std::string_view method, const Target& target) {
  std::vector<std::string> allowed;
  for (const Route& route : routes()) {
    auto values = match_path(route.path, target.segments);
    if (!values) continue;
    if (route.method == method) return {.route = &route, .parameters = std::move(*values)};
    allowed.emplace_back(route.method);
  }
  if (allowed.empty()) {
    return {.response = problem(404, "no such path; /openapi.json lists them. Write a / in a key as %2F")};
  }
  Response refusal = problem(405, "this path takes " + join(allowed, ", "));
  refusal.headers.emplace_back("Allow", join(allowed, ", "));
  return {.response = std::move(refusal)};
}

// A browser's tabs share one cookie, so a sign-in in one tab changes whom the others act for. The page
// therefore says whom it shows as signed in. A secret's owner never changes, so this can't go stale.
void require_expected_owner(const Request& request, const std::string& secret, WorkerConnection& connection) {
  const std::string expected = percent_decoded(request.header("x-outbox-reviewer"));
  if (expected.empty() || secret.empty()) return;
  const std::string owner = connection.owner_of(secret)["name"].text();
  if (owner == expected) return;
  throw Refusal(401, fmt::format("this browser is signed in as {}, not {}, so nothing was changed", owner,
                                 utf8_prefix(expected, 200)));
}

}  // namespace

std::string App::secret_of(const Request& request, bool only_reads) const {
  constexpr std::string_view kScheme = "bearer ";
  std::string secret;
  if (const std::string_view given = request.header("authorization");
      ascii_lower(given.substr(0, kScheme.size())) == kScheme) {
    secret = trim(given.substr(kScheme.size()));
  } else {  // another scheme may be a proxy's own
    secret = browser_.session_of(request);
    if (!secret.empty() && !only_reads) browser_.require_own_page(request);
  }
  if (secret.empty()) throw Refusal(401, "send the header Authorization: Bearer TOKEN, or sign in");
  return storable(secret);
}

Admission App::admit(const Request& request) const {
  Target target = parse_target(request.target);
  const bool only_reads = request.method == "GET" || request.method == "HEAD";
  Admission admission = route_request(only_reads ? "GET" : request.method, target);
  if (admission.route == nullptr) return admission;
  const Route& route = *admission.route;
  if (route.access == Access::file) return {.response = serve_file(request, join(target.segments, "/"))};

  if (route.own_origin_only) browser_.require_own_origin(request);
  admission.only_reads = only_reads;
  admission.most_body_bytes = route.most_body_bytes;
  if (route.access == Access::token || (route.access == Access::metrics && !config_.metrics_are_public())) {
    admission.secret = secret_of(request, only_reads);
  }
  // Mail programs and scanners add parameters of their own to a link.
  if (route.problem_page != nullptr) return admission;
  for (auto& parameter : target.query) {
    require_known("parameter", parameter.first, route.query);
    if (std::ranges::count(admission.parameters, parameter.first, &Pairs::value_type::first) != 0) {
      throw BadInput("the parameter {} appears twice", parameter.first);
    }
    admission.parameters.push_back(std::move(parameter));
  }
  return admission;
}

Response App::answer(const Request& request, const Admission& admission, WorkerConnection& connection) const {
  require_expected_owner(request, admission.secret, connection);
  return admission.route->handle(Call(request, admission, browser_, servers_, connection));
}

}  // namespace outbox::web
