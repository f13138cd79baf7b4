// The routes behind a digest's links. The secret in the path is their only credential, and SQL decides what
// it allows. Only a POST changes anything, since mail scanners open every link.
#include <fmt/core.h>

#include "core/text.h"
#include "store/link_verbs.h"
#include "web/handlers/handlers.h"
#include "web/handlers/link_content.h"
#include "web/handlers/link_pages.h"

namespace outbox::web {
namespace {

struct Link {
  explicit Link(const Call& call)
      : secret(call.parameter("secret").value_or("")),
        place(parse_number<int>(call.parameter("place").value_or("")).value_or(-1)) {}

  // Only for a secret that the database has accepted.
  std::string path() const { return "/l/" + secret; }

  Json show(WorkerConnection& connection) const {
    return connection.as_server(
        [&](store::Connection& database) { return store::link_show(database, secret, place); });
  }

  std::string secret;
  int place;  // -1, which no action has, if it isn't a number
};

Response list_linked(const Call& call) {
  const Link link(call);
  const Json listed = call.connection.as_server(
      [&](store::Connection& database) { return store::link_list(database, link.secret); });
  const Json::Array& actions = listed["actions"].items();
  if (actions.size() == 1) return link_redirect(link.path() + "/" + actions[0]["place"].text());
  return link_list_page(link.path(), listed);
}

Response show_linked(const Call& call) {
  const Link link(call);
  return link_action_page(link.path(), link.show(call.connection));
}

store::LinkDecision posted_decision(const Request& request) {
  const Pairs form = parse_form(request.body);
  const auto field = [&](std::string_view name) {
    const std::string* value = find_header(form, name);
    return value != nullptr ? *value : "";
  };
  return {
      .verb = field("verb"), .etag = field("etag"), .note = replace_all(trim(field("note")), "\r\n", "\n")};
}

// The etag ties an approval to the very content that is checked here.
void require_shown_whole(const Json& shown, const store::LinkDecision& decision) {
  if (decision.verb != "approve") return;
  if (decision.etag != shown["action"]["etag"].text()) throw store::SqlError("OB004", "the etag is stale");
  if (link_content(shown).left_out.empty()) return;
  throw store::SqlError("OB003", "a link can't approve what it can't show");
}

Response decide_linked(const Call& call) {
  const Link link(call);
  const Json shown = link.show(call.connection);
  const store::LinkDecision decision = posted_decision(call.request);
  try {
    require_shown_whole(shown, decision);
    call.connection.once_as_server([&](store::Connection& database) {
      return store::link_decide(database, link.secret, link.place, decision);
    });
  } catch (const store::SqlError& error) {
    const int status = status_of(error.sqlstate());
    if (status >= 500) throw;
    const std::string why = error.sqlstate() == "OB004"
                                ? "it has changed since you opened it. This is how it stands now: look again"
                                : error.what();
    return link_action_page(link.path(), link.show(call.connection),
                            {.status = status, .why = "Nothing was done: " + why, .note = decision.note});
  }
  // Reloading the page that follows then decides nothing again.
  return link_redirect(fmt::format("{}/{}", link.path(), link.place));
}

}  // namespace

std::vector<Route> link_routes() {
  std::vector<Route> all{{"GET", "/l/{secret}", list_linked},
                         {"GET", "/l/{secret}/{place}", show_linked},
                         {"POST", "/l/{secret}/{place}", decide_linked}};
  for (Route& route : all) {
    route.access = Access::anyone;
    route.raw_body = true;
    route.problem_page = link_problem_page;
  }
  return all;
}

}  // namespace outbox::web
