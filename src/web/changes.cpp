// The handlers that change actions.
#include "store/actions.h"
#include "store/bulk.h"
#include "web/handlers.h"

namespace outbox::web {
namespace {

const Json& object_or_nothing(const Arguments& given, const std::string& name) {
  const Json& value = given.all()[name];
  if (!value.is_null() && !value.is_object()) throw Error(Failure::bad_input, name + " must be an object");
  return value;
}

// A mistyped "revision" must not turn into a verb on whatever revision there is.
Json listed_actions(const Json& actions) {
  if (!actions.is_array()) throw Error(Failure::bad_input, "actions must be an array");
  for (const Json& action : actions.items()) {
    if (!action.is_object()) throw Error(Failure::bad_input, "each of actions must be an object with a key");
    const Arguments one(action, {"key", "revision"});
    one.required_text("key");
    one.integer("revision");
  }
  return Json::object({{"count", actions.items().size()}, {"actions", actions}, {"more", false}});
}

// A list passes over such a member. Here, a variable that a script left unset would select every action.
void require_values(const Json& filter) {
  if (filter.is_null()) return;
  for (const auto& [name, value] : filter.members()) {
    if (value.is_null() || value == "" || (value.is_array() && value.items().empty())) {
      throw Error(Failure::bad_input, "filter." + name + " is empty: give it a value, or leave it out");
    }
  }
}

Json bulk_selection(const Call& call, const Verb& verb) {
  const Json& filter = object_or_nothing(call.arguments, "filter");
  const Json& actions = call.arguments.all()["actions"];
  if (filter.is_null() == actions.is_null()) throw Error(Failure::bad_input, "give either filter or actions");
  require_values(filter);
  return call.as_caller([&](store::Connection& database) {
    return filter.is_null() ? listed_actions(actions)
                            : store::select_actions(database, store::filter_for_verb(filter, verb.name));
  });
}

}  // namespace

// One round trip. A repeat after a lost connection is at worst a duplicate.
Response enqueue_action(const Call& call) {
  Json receipt;
  try {
    call.link.as_server([&](store::Connection& database) {
      receipt = store::enqueue(database, call.arguments.all(), call.secret);
    });
  } catch (const Error& error) {
    if (error.failure() == Failure::bad_input) call.link.owner_of(call.secret);  // a bad token is told first
    throw;
  }
  return json_response(receipt, receipt["outcome"] == "queued" ? 201 : 200);
}

Json edit_action(const Call& call, store::Connection& database) {
  return store::edit(database, call.key(), call.arguments.required("payload"),
                     call.arguments.integer("revision"));
}

Response apply_to_one(const Call& call, const Verb& verb) {
  return json_response(call.as_caller([&](store::Connection& database) {
    return verb.prepare(call.arguments)(database, call.key(), call.arguments.integer("revision"));
  }));
}

Response apply_to_many(const Call& call) {
  call.link.owner_of(call.secret);
  const Verb& verb = verb_named(call.arguments.required_text("verb"));
  const Apply apply = verb.prepare(Arguments(object_or_nothing(call.arguments, "arguments"), verb.members));
  const Json selection = bulk_selection(call, verb);
  if (call.arguments.flag("dry_run")) return json_response(selection);
  try {
    Json report = store::apply_to_each(selection["actions"], [&](const std::string& key, auto revision) {
      return call.as_caller([&](store::Connection& database) { return apply(database, key, revision); });
    });
    return json_response(report.set("more", selection["more"]));
  } catch (const Refusal& error) {
    throw store::ConnectionError(error.what());  // its "nothing was changed" is true only of one action
  }
}

Json pause_sending(const Call& call, store::Connection& database) {
  return store::pause(database, call.arguments.text("destination"), call.arguments.text("agent"),
                      call.arguments.text("reason"));
}

Json resume_sending(const Call& call, store::Connection& database) {
  return store::resume(database, call.arguments.text("destination"), call.arguments.text("agent"));
}

}  // namespace outbox::web
