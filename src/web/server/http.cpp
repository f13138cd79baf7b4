#include "web/server/http.h"

#include <algorithm>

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

int status_of(std::string_view sqlstate) {
  if (sqlstate == "OB001" || sqlstate.starts_with("22") || sqlstate.starts_with("54")) return 400;
  if (sqlstate == "28000") return 401;
  if (sqlstate == "42501") return 403;
  if (sqlstate == "OB002") return 404;
  if (sqlstate.starts_with("OB") || sqlstate == "55P03" || sqlstate.starts_with("40")) return 409;
  if (sqlstate.starts_with("53") || sqlstate.starts_with("57") || sqlstate == "25006") return 503;
  return 500;
}

}  // namespace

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
  response.type = "application/problem+json";
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 503) response.headers.emplace_back("Retry-After", "2");
  return response;
}

Response problem_from(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) {
    return problem(refusal->status(), error.what());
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

}  // namespace outbox::web
