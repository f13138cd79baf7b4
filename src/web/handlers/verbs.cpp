#include "web/handlers/verbs.h"

#include <algorithm>

#include "store/bulk.h"

namespace outbox::web {
namespace {

Apply prepare_cancel(const Arguments& given) {
  return [note = given.text("note")](auto& database, const auto& key, const auto& seen) {
    return store::cancel(database, key, note, seen);
  };
}

Apply prepare_hold(const Arguments& given) {
  const auto until = given.text("until");
  const auto length = given.text("for");
  const bool editing = given.flag("editing");
  if (until && length) throw Error(Failure::bad_input, "give until or for, not both");
  if (length) {
    return
        [span = named_duration("for", *length), editing](auto& database, const auto& key, const auto& seen) {
          return store::hold_for(database, key, span, seen, editing);
        };
  }
  return [until, editing](auto& database, const auto& key, const auto& seen) {
    return store::hold(database, key, until, seen, editing);
  };
}

Apply prepare_resolve(const Arguments& given) {
  return [verdict = given.required_text("verdict"), note = given.text("note")](
             auto& database, const auto& key, const auto& seen) {
    return store::resolve(database, key, verdict, note, seen);
  };
}

Apply prepare_replace(const Arguments& given) {
  return [from = given.required_text("old"), to = given.required_text("new"),
          addresses = given.all()["addresses"].is_null() || given.flag("addresses")](
             auto& database, const auto& key, const auto& seen) {
    return store::replace_text(database, key, from, to, seen, addresses);
  };
}

}  // namespace

const Verb& verb_named(const std::string& name) {
  static const std::vector<Verb> verbs{
      {"cancel", {"note"}, prepare_cancel},
      {"approve", {}, [](const Arguments&) { return Apply(store::approve); }},
      {"hold", {"until", "for", "editing"}, prepare_hold},
      {"requeue", {}, [](const Arguments&) { return Apply(store::requeue); }},
      {"uncancel", {}, [](const Arguments&) { return Apply(store::uncancel); }},
      {"resolve", {"verdict", "note"}, prepare_resolve},
      {"replace", {"old", "new", "addresses"}, prepare_replace},
      {"erase", {}, [](const Arguments&) { return Apply(store::erase); }},
  };
  Names names;
  names.reserve(verbs.size());
  for (const Verb& verb : verbs) names.push_back(verb.name);
  require_known("verb", name, names);
  return *std::ranges::find(verbs, name, &Verb::name);
}

}  // namespace outbox::web
