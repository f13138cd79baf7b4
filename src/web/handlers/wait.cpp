// Waiting for news of an action. server/waiters.h does the waiting.
#include "store/wait.h"

#include "store/arguments.h"
#include "web/handlers/handlers.h"

namespace outbox::web {

Response wait_for_action(const Call& call) {
  constexpr Duration kLongestWait = 5min;
  const Duration timeout = store::duration_argument("timeout", call.parameter("timeout").value_or("25s"));
  if (timeout > kLongestWait) {
    throw BadInput("timeout may be at most {}; to wait longer, ask again", format_duration(kLongestWait));
  }
  const Json receipt = call.connection.as_server(
      [&](store::Connection& database) { return store::poll(database, call.key(), call.secret); });
  Response response = json_response(receipt);
  if (receipt["news"] != true) response.wait = {receipt["key"].string(), timeout};
  return response;
}

}  // namespace outbox::web
