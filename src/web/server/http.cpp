#include "web/server/http.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "os/log.h"
#include "store/connection.h"

namespace outbox::web {
namespace {

struct StatusName {
  int status;
  std::string_view phrase;
  std::string_view code;
};

constexpr StatusName kStatusNames[] = {
    {400, "Bad Request", "OB001"},
    {401, "Unauthorized", "28000"},
    {403, "Forbidden", "42501"},
    {404, "Not Found", "OB002"},
    {405, "Method Not Allowed", "OB001"},
    {408, "Request Timeout", "OB001"},
    {409, "Conflict", "OB003"},
    {413, "Content Too Large", "OB001"},
    {503, "Service Unavailable", "57P03"},
    {500, "Internal Server Error", "XX000"},
};

const StatusName& name_of_status(int status) {
  return *std::find_if(std::begin(kStatusNames), std::end(kStatusNames) - 1,
                       [&](const StatusName& name) { return name.status == status; });
}

}  // namespace

int status_of(std::string_view sqlstate) {
  if (sqlstate == "OB001" || sqlstate.starts_with("22") || sqlstate.starts_with("54")) return 400;
  if (sqlstate == "28000") return 401;
  if (sqlstate == "42501") return 403;
  if (sqlstate == "OB002") return 404;
  if (sqlstate.starts_with("OB") || sqlstate == "55P03" || sqlstate.starts_with("40")) return 409;
  if (sqlstate.starts_with("53") || sqlstate.starts_with("57") || sqlstate == "25006") return 503;
  return 500;
}

Response json_response(const Json& body, int status) {
  return {.status = status, .type = "application/json", .body = body.dump() + "\n"};
}

std::string_view reason_phrase(int status) {
  return name_of_status(status).phrase;
}

Response problem(int status, std::string_view detail, std::string_view code) {
  Response response = json_response(Json::object({{"type", "about:blank"},
                                                  {"title", reason_phrase(status)},
                                                  {"status", status},
                                                  {"code", code.empty() ? name_of_status(status).code : code},
                                                  {"detail", detail}}),
                                    status);
  response.type = kProblemType;
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 503) response.headers.emplace_back("Retry-After", "2");
  return response;
}

Response problem_from(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) {
    return problem(refusal->status(), error.what());
  }
  if (dynamic_cast<const store::UnconfirmedCommit*>(&error) != nullptr) {
    return problem(503,
                   "the database didn't confirm the commit, so the change may or may not be kept; try again");
  }
  if (dynamic_cast<const store::ConnectionError*>(&error) != nullptr) {
    return problem(
        503, "the database can't be reached, and a change may or may not have been made; try again", "08006");
  }
  if (const auto* sql = dynamic_cast<const store::SqlError*>(&error)) {
    const int status = status_of(sql->sqlstate());
    if (status != 500) return problem(status, error.what(), sql->sqlstate());
  } else if (const auto* known = dynamic_cast<const Error*>(&error)) {
    if (known->failure() == Failure::bad_input) return problem(400, error.what());
    if (known->failure() == Failure::too_late) return problem(409, error.what());
  }
  log::error("a request failed: {}", utf8_prefix(error.what(), 500));
  return problem(500, "the request failed; the server's log says why");
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw BadInput("the URL or form has a % that no two hex digits follow; write % as %25");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  if (storable(decoded) != decoded) {
    throw BadInput("the URL or form holds a NUL, or bytes that aren't UTF-8");
  }
  return decoded;
}

std::string_view Request::header(std::string_view name) const {
  const std::string* value = find_header(headers, name);
  return value != nullptr ? *value : std::string_view();
}

Target parse_target(std::string_view target) {
  if (!target.starts_with('/')) throw BadInput("the request's path must start with /");
  const std::size_t mark = std::min(target.find('?'), target.size());
  Target parsed;
  for (const std::string_view segment : split(target.substr(1, mark - 1), '/')) {
    parsed.segments.push_back(percent_decoded(segment));
  }
  parsed.query = parse_form(target.substr(std::min(mark + 1, target.size())));
  return parsed;
}

Pairs parse_form(std::string_view encoded) {
  const std::string spaced = replace_all(encoded, "+", " ");
  Pairs fields;
  for (const std::string_view part : split(spaced, '&')) {
    if (part.empty()) continue;
    const std::size_t equals = std::min(part.find('='), part.size());
    fields.emplace_back(percent_decoded(part.substr(0, equals)),
                        percent_decoded(part.substr(std::min(equals + 1, part.size()))));
  }
  return fields;
}

}  // namespace outbox::web
