#include "web/routes.h"

#include "web/handlers.h"

namespace outbox::web {
namespace {

Handler in_transaction(Json (*handler)(const Call&, store::Connection&)) {
  return [handler](const Call& call) {
    return json_response(
        call.as_caller([&](store::Connection& database) { return handler(call, database); }));
  };
}

std::vector<Route> make_routes() {
  return {
      {"POST", "/v1/actions", enqueue_action, {}, store::enqueue_argument_names(), kLargeBodyBytes},
      {"GET",
       "/v1/actions",
       in_transaction(list_actions),
       {"state", "destination", "agent", "run", "q", "attention", "order", "limit", "cursor"}},
      {"GET", "/v1/actions/{key}", in_transaction(show_action)},
      {"PATCH",
       "/v1/actions/{key}",
       in_transaction(edit_action),
       {},
       {"payload", "revision"},
       kLargeBodyBytes},
      {"DELETE", "/v1/actions/{key}", in_transaction(cancel_action), {}, {"note", "revision"}},
      {"POST", "/v1/actions/{key}/approve", in_transaction(approve_action), {}, {"revision"}},
      {"POST", "/v1/actions/{key}/hold", in_transaction(hold_action), {}, {"until", "for", "revision"}},
      {"POST", "/v1/actions/{key}/requeue", in_transaction(requeue_action), {}, {"revision"}},
      {"POST",
       "/v1/actions/{key}/resolve",
       in_transaction(resolve_action),
       {},
       {"verdict", "note", "revision"}},
      {"POST", "/v1/actions/{key}/erase", in_transaction(erase_action), {}, {"revision"}},
      {"GET", "/v1/actions/{key}/html", show_html, {"revision"}},
      {"GET", "/v1/actions/{key}/attachments/{index}", download_attachment, {"revision"}},
      {"POST", "/v1/pause", in_transaction(pause_sending), {}, {"destination", "agent", "reason"}},
      {"POST", "/v1/resume", in_transaction(resume_sending), {}, {"destination", "agent"}},

      {"GET", "/v1/status", in_transaction(show_status)},
      {"GET", "/v1/destinations", in_transaction(list_destinations)},

      {.method = "POST",
       .path = "/v1/session",
       .handle = sign_in,
       .members = {"token"},
       .access = Access::anyone},
      {"GET", "/v1/session", show_session},
      {.method = "DELETE", .path = "/v1/session", .handle = sign_out, .access = Access::anyone},

      {.method = "GET", .path = "/", .access = Access::file},
      {.method = "GET", .path = "/assets/{name}", .access = Access::file},
      {.method = "GET", .path = "/openapi.json", .access = Access::file},
  };
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = make_routes();
  return all;
}

}  // namespace outbox::web
