// The handlers that change actions.
#include "store/actions.h"
#include "web/handlers.h"

namespace outbox::web {
namespace {

std::optional<int> seen_revision(const Call& call) {
  return call.arguments.integer("revision");
}

}  // namespace

Response enqueue_action(const Call& call) {
  const Json receipt = call.as_caller(
      [&](store::Connection& database) { return store::enqueue(database, call.arguments.all()); });
  return json_response(receipt, receipt["outcome"] == "queued" ? 201 : 200);
}

Json edit_action(const Call& call, store::Connection& database) {
  return store::edit(database, call.key(), call.arguments.required("payload"), seen_revision(call));
}

Json cancel_action(const Call& call, store::Connection& database) {
  return store::cancel(database, call.key(), call.arguments.text("note"), seen_revision(call));
}

Json approve_action(const Call& call, store::Connection& database) {
  return store::approve(database, call.key(), seen_revision(call));
}

Json hold_action(const Call& call, store::Connection& database) {
  const auto until = call.arguments.text("until");
  const auto length = call.arguments.text("for");
  if (!length) return store::hold(database, call.key(), until, seen_revision(call));
  if (until) throw Error(Failure::bad_input, "give until or for, not both");
  return store::hold_for(database, call.key(), named_duration("for", *length), seen_revision(call));
}

Json requeue_action(const Call& call, store::Connection& database) {
  return store::requeue(database, call.key(), seen_revision(call));
}

Json resolve_action(const Call& call, store::Connection& database) {
  return store::resolve(database, call.key(), call.arguments.required_text("verdict"),
                        call.arguments.text("note"), seen_revision(call));
}

Json erase_action(const Call& call, store::Connection& database) {
  return store::erase(database, call.key(), seen_revision(call));
}

Json pause_sending(const Call& call, store::Connection& database) {
  return store::pause(database, call.arguments.text("destination"), call.arguments.text("agent"),
                      call.arguments.text("reason"));
}

Json resume_sending(const Call& call, store::Connection& database) {
  return store::resume(database, call.arguments.text("destination"), call.arguments.text("agent"));
}

}  // namespace outbox::web
