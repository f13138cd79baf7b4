// The handler for one verb on many actions.
#include "store/bulk.h"

#include "core/nearest.h"
#include "store/replace.h"
#include "web/handlers/handlers.h"

namespace outbox::web {
namespace {

const Json& object_or_nothing(const Arguments& given, const std::string& name) {
  const Json& value = given.all()[name];
  if (!value.is_null() && !value.is_object()) throw BadInput(name + " must be an object");
  return value;
}

// Unknown members are refused, so a mistyped "etag" can't skip its check. Those of a dry run are allowed.
Json listed_actions(const Json& actions) {
  if (!actions.is_array()) throw BadInput("actions must be an array");
  if (std::ssize(actions.items()) > store::kMostSelected)
    throw BadInput("actions must be an array of at most 10,000");
  for (const Json& action : actions.items()) {
    if (!action.is_object()) throw BadInput("each of actions must be an object with a key");
    const Arguments one(action, {"key", "revision", "etag", "changes", "more_changes"});
    one.required_text("key");
    one.integer("revision");
    store::as_seen(action);
  }
  return Json::object(
      {{"count", actions.items().size()}, {"actions", actions}, {"more", false}, {"next", {}}});
}

// Refuses an empty member, which list() ignores: a script's unset variable would select every action.
void require_values(const Json& filter) {
  if (filter.is_null()) return;
  for (const auto& [name, value] : filter.members()) {
    if (value.is_null() || value == "" || (value.is_array() && value.items().empty())) {
      throw BadInput("filter." + name + " is empty: give it a value, or leave it out");
    }
  }
}

// A replace is for the actions that hold its text, and its dry run shows what would change in each.
store::RowFilter row_filter_for(const Call& call, const store::Verb& verb, store::Connection& database) {
  if (verb.name != "replace") return store::keys_as_seen;
  return [&](const Json& rows) {
    const Json& given = call.arguments.all()["arguments"];
    const Json actions = store::keys_as_seen(rows);
    return call.arguments.flag("dry_run")
               ? store::preview_replace(database, actions, given["old"].string(), given["new"].string())
               : store::holding_text(database, actions, given["old"].string());
  };
}

Json bulk_selection(const Call& call, const store::Verb& verb) {
  const Json& filter = object_or_nothing(call.arguments, "filter");
  const Json& actions = call.arguments.all()["actions"];
  if (filter.is_null() == actions.is_null()) throw BadInput("give either filter or actions");
  require_values(filter);
  const bool dry_run = call.arguments.flag("dry_run");
  const store::OptionalText cursor = call.arguments.text("cursor");
  // A verb can move an action to a later place in the order, where it would be chosen again.
  if (cursor && (filter.is_null() || !dry_run)) throw BadInput("cursor is for a dry run with a filter");
  return call.as_caller([&](store::Connection& database) {
    const store::RowFilter row_filter = row_filter_for(call, verb, database);
    if (!filter.is_null()) {
      // If more match than one call takes, it acts on those that are due first.
      const Json wanted = store::filter_for_verb(database, filter, verb.name);
      return store::select_actions(database, dry_run ? wanted : store::soonest_first(wanted), cursor,
                                   row_filter);
    }
    Json selection = listed_actions(actions);
    if (!dry_run || verb.name != "replace") return selection;
    const Json previews = row_filter(actions);
    return selection.set("count", previews.items().size()).set("actions", previews);
  });
}

}  // namespace

Response apply_to_many(const Call& call) {
  call.connection.owner_of(call.secret);
  const std::string name = call.arguments.required_text("verb");
  require_known("verb", name, bulk_verb_names());
  const store::Verb& verb = store::verb_named(name);
  const Arguments given(object_or_nothing(call.arguments, "arguments"), argument_names(verb));
  const store::VerbCall apply = store::prepare_verb(verb, given.all());
  Json selection = bulk_selection(call, verb);
  if (call.arguments.flag("dry_run")) return json_response(selection);
  const auto begin = [&](const Json& actions) {
    return call.as_caller(
        [&](store::Connection& database) { return store::begin_bulk(database, verb.name, actions); });
  };
  if (call.arguments.flag("begin"))
    return json_response(selection.set("actions", begin(selection["actions"])));
  const auto apply_to = [&](const std::string& key, const store::Seen& seen) {
    return call.as_caller([&](store::Connection& database) { return apply(database, key, seen); });
  };
  try {
    return json_response(store::apply_to_each(selection["actions"], apply_to, {.begin = begin})
                             .set("more", selection["more"]));
  } catch (const Refusal& error) {
    throw store::ConnectionError(error.what());  // its "nothing was changed" is true only of one action
  }
}

}  // namespace outbox::web
