// HTTP requests and responses as plain values, apart from the library that carries them.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/json.h"
#include "store/wait.h"

namespace outbox::web {

class WorkerConnection;

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  // path and query, still percent-encoded
  Pairs headers;       // names in lower case
  std::string body;

  // The first of that name; empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  Pairs headers;
  // For a body too long to hold: gives the piece that follows, and then nothing. It is called on a worker
  // each time the client has taken what came before. An exception cuts the connection, so that the client
  // can't take a part for the whole.
  std::function<std::optional<std::string>(WorkerConnection&)> more;
  // Asks the server to keep this response back until there is news of an action or the time is up, and then
  // to call the handler again. Only for a request that changes nothing.
  std::optional<store::Wait> wait;
};

// A request that HTTP itself refuses, with no rule of the database's involved.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& detail) : Error(Failure::failed, detail), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

Response json_response(const Json& body, int status = 200);

inline constexpr std::string_view kProblemType = "application/problem+json";

// An RFC 9457 problem document. Without a `code`, it gets the SQLSTATE that is nearest to `status`.
Response problem(int status, std::string_view detail, std::string_view code = {});
// What a client is told of an exception. One that isn't the client's business is logged instead.
Response problem_from(const std::exception& error);

int status_of(std::string_view sqlstate);
std::string_view reason_phrase(int status);

struct Target {
  std::vector<std::string> segments;  // each decoded by itself, so one may hold a slash
  Pairs query;
};

// These throw Error(bad_input).
std::string percent_decoded(std::string_view text);
Target parse_target(std::string_view target);
// A query, or the body that an HTML form posts.
Pairs parse_form(std::string_view encoded);

}  // namespace outbox::web
