#include "web/routes.h"

#include "core/text.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

Route verb_route(const store::Verb& verb) {
  Route route{verb.method,
              verb_path(verb),
              [&verb](const Call& call) { return apply_to_one(call, verb); },
              {},
              argument_names(verb)};
  route.members.insert(route.members.end(), {"revision", "etag"});
  for (const store::VerbArgument& argument : verb.arguments) {
    if (argument.type == store::Type::json) route.most_body_bytes = kLargeBodyBytes;
  }
  return route;
}

std::vector<Route> action_routes() {
  return {
      {"POST", "/v1/actions", enqueue_action, {}, store::enqueue_argument_names(), kLargeBodyBytes},
      {"GET",
       "/v1/actions",
       in_transaction(list_actions),
       {"state", "destination", "agent", "run", "run_contains", "q", "words", "attention", "pause", "due",
        "order", "limit", "cursor"}},
      {"GET",
       "/v1/count",
       in_transaction(count_actions),
       {"state", "destination", "agent", "run", "run_contains", "q", "words", "attention", "pause", "due",
        "order"}},
      {"GET", "/v1/names", in_transaction(list_names), {"of", "q"}},
      {"GET", "/v1/actions/{key}", in_transaction(show_action)},
      {.method = "GET",
       .path = "/v1/actions/{key}/wait",
       .handle = wait_for_action,
       .query = {"timeout"},
       .lane = Lane::waits},
      {"GET", "/v1/actions/{key}/html", show_html, {"revision", "mail", "attachment"}},
      {"GET", "/v1/actions/{key}/attachments/{index}", download_attachment, {"revision", "mail"}},
      {"GET", "/v1/actions/{key}/attachments/{index}/mail", show_attached_mail, {"revision", "mail"}},
      {"GET", "/v1/actions/{key}/file", download_file, {"pointer", "revision"}},
      {"POST",
       "/v1/bulk",
       apply_to_many,
       {},
       {"verb", "arguments", "filter", "actions", "dry_run", "cursor", "begin"},
       kLargeBodyBytes},
  };
}

std::vector<Route> make_routes() {
  std::vector<Route> all{
      {"POST", "/v1/pause", in_transaction(pause_sending), {}, {"destination", "agent", "reason"}},
      {"POST", "/v1/resume", in_transaction(resume_sending), {}, {"destination", "agent", "pause"}},

      {"GET", "/v1/status", in_transaction(show_status)},
      {"GET", "/v1/destinations", in_transaction(list_destinations)},
      {"GET",
       "/v1/events",
       in_transaction(list_events),
       {"key", "type", "actor", "actor_contains", "run", "run_contains", "q", "words", "since", "until",
        "limit", "cursor"}},
      {"GET",
       "/v1/events.csv",
       export_events,
       {"key", "type", "actor", "actor_contains", "run", "run_contains", "q", "words", "since", "until"}},
      {"GET", "/v1/activity", in_transaction(show_activity), {"since", "buckets"}},
      {.method = "GET", .path = "/metrics", .handle = show_metrics, .access = Access::metrics},
      {.method = "GET", .path = "/healthz", .handle = show_health, .access = Access::anyone},

      {.method = "POST",
       .path = "/v1/session",
       .handle = sign_in,
       .members = {"token"},
       .access = Access::anyone,
       .lane = Lane::secrets},
      {"GET", "/v1/session", show_session},
      {.method = "DELETE", .path = "/v1/session", .handle = sign_out, .access = Access::anyone},

      {.method = "POST",
       .path = "/mcp",
       .handle = serve_mcp,
       .query = {"single_types"},
       .most_body_bytes = kLargeBodyBytes,
       .raw_body = true,
       .own_origin_only = true},
      // Slack's call holds the whole card, escaped twice.
      {.method = "POST",
       .path = "/chat/slack",
       .handle = [](const Call& call) { return call.servers.slack(call.request, call.connection); },
       .most_body_bytes = std::size_t{256} << 10U,
       .access = Access::anyone,
       .raw_body = true},

      {.method = "GET", .path = "/", .access = Access::file},
      {.method = "GET", .path = "/assets/{name}", .access = Access::file},
      {.method = "GET", .path = "/assets/{folder}/{name}", .access = Access::file},
      {.method = "GET", .path = "/openapi.json", .access = Access::file},
  };
  for (const store::Verb& verb : store::verbs()) {
    if (verb.scope != store::Verb::Scope::many) all.push_back(verb_route(verb));
  }
  for (Route& route : action_routes()) all.push_back(std::move(route));
  for (Route& route : ledger_routes()) all.push_back(std::move(route));
  for (Route& route : suppressed_routes()) all.push_back(std::move(route));
  for (Route& route : link_routes()) all.push_back(std::move(route));
  return all;
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = make_routes();
  return all;
}

Handler in_transaction(std::function<Json(const Call&, store::Connection&)> handler) {
  return [work = std::move(handler)](const Call& call) {
    return json_response(call.as_caller([&](store::Connection& database) { return work(call, database); }));
  };
}

std::string verb_path(const store::Verb& verb) {
  return verb.method == "POST" ? "/v1/actions/{key}/" + verb.typed_name() : "/v1/actions/{key}";
}

Names argument_names(const store::Verb& verb) {
  return texts_of(verb.arguments, &store::VerbArgument::name);
}

Names bulk_verb_names() {
  Names names;
  for (const store::Verb& verb : store::verbs()) {
    if (verb.scope != store::Verb::Scope::one) names.push_back(verb.name);
  }
  return names;
}

}  // namespace outbox::web
