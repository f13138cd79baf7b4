#include "web/verbs.h"

#include <algorithm>

#include "store/bulk.h"

namespace outbox::web {
namespace {

Apply prepare_cancel(const Arguments& given) {
  return [note = given.text("note")](auto& database, const auto& key, auto revision) {
    return store::cancel(database, key, note, revision);
  };
}

Apply prepare_hold(const Arguments& given) {
  const auto until = given.text("until");
  const auto length = given.text("for");
  if (until && length) throw Error(Failure::bad_input, "give until or for, not both");
  if (length) {
    return [span = named_duration("for", *length)](auto& database, const auto& key, auto revision) {
      return store::hold_for(database, key, span, revision);
    };
  }
  return [until](auto& database, const auto& key, auto revision) {
    return store::hold(database, key, until, revision);
  };
}

Apply prepare_resolve(const Arguments& given) {
  return [verdict = given.required_text("verdict"), note = given.text("note")](
             auto& database, const auto& key, auto revision) {
    return store::resolve(database, key, verdict, note, revision);
  };
}

Apply prepare_replace(const Arguments& given) {
  return [from = given.required_text("old"), to = given.required_text("new")](auto& database, const auto& key,
                                                                              auto revision) {
    return store::replace_text(database, key, from, to, revision);
  };
}

}  // namespace

const Verb& verb_named(const std::string& name) {
  static const std::vector<Verb> verbs{
      {"cancel", {"note"}, prepare_cancel},
      {"approve", {}, [](const Arguments&) { return Apply(store::approve); }},
      {"hold", {"until", "for"}, prepare_hold},
      {"requeue", {}, [](const Arguments&) { return Apply(store::requeue); }},
      {"uncancel", {}, [](const Arguments&) { return Apply(store::uncancel); }},
      {"resolve", {"verdict", "note"}, prepare_resolve},
      {"replace", {"old", "new"}, prepare_replace},
      {"erase", {}, [](const Arguments&) { return Apply(store::erase); }},
  };
  Names names;
  names.reserve(verbs.size());
  for (const Verb& verb : verbs) names.push_back(verb.name);
  require_known("verb", name, names);
  return *std::ranges::find(verbs, name, &Verb::name);
}

}  // namespace outbox::web
