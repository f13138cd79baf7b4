// The handlers that change one action, or the pauses.
#include "core/text.h"
#include "store/actions.h"
#include "store/arguments.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

// An etag comes as the member, or as If-Match with one entity tag.
store::Seen seen_by_caller(const Call& call) {
  store::Seen seen{.revision = call.arguments.integer("revision"), .etag = call.arguments.text("etag")};
  std::string_view header = trim(call.request.header("if-match"));
  if (header.empty() || header == "*") return seen;
  if (header.size() > 1 && header.front() == '"' && header.back() == '"')
    header = header.substr(1, header.size() - 2);
  if (header.find_first_of("\",") != std::string_view::npos)
    throw BadInput("If-Match must hold one etag, and no weak one");
  if (seen.etag && *seen.etag != header) throw BadInput("etag and If-Match differ: give one of them");
  seen.etag = store::text_argument("If-Match", header);
  return seen;
}

}  // namespace

// One round trip. A repeat after a lost connection is at worst a duplicate.
Response enqueue_action(const Call& call) {
  try {
    const Json receipt = call.connection.as_server([&](store::Connection& database) {
      return store::enqueue(database, call.arguments.all(), call.secret);
    });
    return json_response(receipt, receipt["outcome"] == "queued" ? 201 : 200);
  } catch (const Error& error) {
    if (error.failure() == Failure::bad_input)
      call.connection.owner_of(call.secret);  // report a bad token first
    throw;
  }
}

Response apply_to_one(const Call& call, const store::Verb& verb) {
  return json_response(call.as_caller([&](store::Connection& database) {
    return store::prepare_verb(verb, call.arguments.all())(database, call.key(), seen_by_caller(call));
  }));
}

Json pause_sending(const Call& call, store::Connection& database) {
  return store::pause(database, call.arguments.text("destination"), call.arguments.text("agent"),
                      call.arguments.text("reason"));
}

Json resume_sending(const Call& call, store::Connection& database) {
  return store::resume(database, call.arguments.text("destination"), call.arguments.text("agent"),
                       call.arguments.text("pause"));
}

}  // namespace outbox::web
