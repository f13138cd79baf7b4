#include "web/server/exchange.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "web/routes.h"
#include "web/server/worker_connection.h"

namespace outbox::web {
namespace {

void require_within(std::size_t bytes, std::size_t most) {
  if (bytes > most) throw Refusal(413, fmt::format("this request's body may have at most {} bytes", most));
}

Response no_room() {
  return problem(503, "too many large bodies are in transit, so nothing was changed; try again");
}

}  // namespace

void Exchange::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    response = problem_from(error);
  }
}

void Exchange::read_head(std::string method, Pairs headers) {
  request_.method = std::move(method);
  request_.headers = std::move(headers);
  attempt([&] {
    const std::string_view digits = trim(request_.header("content-length"));
    const std::string_view encoding = request_.header("transfer-encoding");
    std::size_t length = 0;
    std::from_chars(digits.begin(), digits.end(), length);
    // A proxy that read such a request differently would see other requests in its body than we do.
    const bool unclear = std::ranges::count_if(request_.headers,
                                               [](const auto& header) {
                                                 return header.first == "content-length" ||
                                                        header.first == "transfer-encoding";
                                               }) > 1 ||
                         (!encoding.empty() && ascii_lower(encoding) != "chunked");
    large_ = unclear || !encoding.empty() || length > kSmallBodyBytes;
    if (unclear) throw Refusal(400, "give one Content-Length, or Transfer-Encoding: chunked");
    admission_ = app_.admit(request_);
    response = std::exchange(admission_.response, std::nullopt);
    require_within(length, admission_.most_body_bytes);
  });
  share_.emplace(budget_, secret());
  // A large body is read only for a secret that the database has just accepted.
  if (!secret().empty() && !large_) owner_ = owners_.find(secret());
}

Turn Exchange::turn() const {
  if (!knows_caller()) return {Lane::secrets, "unknown"};
  const Lane by_role = owner_ && !owner_->is_reviewer ? Lane::agents : Lane::reviewers;
  return {admission_.route->lane.value_or(by_role), owner_ ? owner_->name : ""};
}

void Exchange::read_body(std::string_view piece) {
  if (response) return;
  attempt([&] {
    const std::size_t size = request_.body.size() + piece.size();
    require_within(size, admission_.most_body_bytes);
    if (share_ && !share_->resize(size)) {
      response = no_room();
    } else {
      request_.body += piece;
    }
  });
}

void Exchange::authenticate(WorkerConnection& connection) {
  attempt([&] {
    const Json found = connection.owner_of(secret());
    owners_.remember(secret(), owner_.emplace(Owner{found["name"].string(), found["role"] == "reviewer"}));
  });
}

void Exchange::answer(WorkerConnection& connection) {
  attempt([&] { response = app_.answer(request_, admission_, connection); });
}

void Exchange::fetch_more(WorkerConnection& connection) {
  if (!response) return;
  try {
    auto piece = response->more(connection);
    if (!piece) response->more = nullptr;
    response->body = std::move(piece).value_or("");
  } catch (const std::exception&) {
    broken = true;
  }
}

void Exchange::give_up() {
  broken = response.has_value();
  if (!broken) response = problem(503, "the server is too busy, so nothing was changed; try again");
}

Response& Exchange::finish() {
  std::string().swap(request_.body);
  Response ready = response ? std::move(*response) : problem(500, "the request got no answer");
  if (ready.status == 401 && !secret().empty()) owners_.forget(secret());
  const bool fits = !share_ || share_->resize(ready.body.size());
  // The response to a change is always sent, even if it is over the budget.
  if (!fits && admission_.only_reads) ready = no_room();
  if (const Route* route = admission_.route; route != nullptr && route->problem_page != nullptr) {
    if (ready.type == kProblemType) ready = route->problem_page(ready);
  }
  app_.protect(ready);
  return response.emplace(std::move(ready));
}

}  // namespace outbox::web
