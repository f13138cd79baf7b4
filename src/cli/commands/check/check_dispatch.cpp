// The checks of whether the server gives a dispatcher what it needs. They are for the dispatcher's and the
// owner's logins, since no other may call the dispatcher's functions.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/check/check_state.h"
#include "core/text.h"
#include "store/dispatch.h"
#include "store/health.h"

namespace outbox::cli {
namespace {

struct SignText {
  std::string_view sign;
  std::string_view name;
  // What goes unnoticed without it.
  std::string_view shows;
};

constexpr SignText kSignTexts[] = {
    {"database", "the database's oid", "a copy of the database within its cluster"},
    {"tables", "the tables' oid", "a dump that is loaded into the same database"},
    {"cluster", "the cluster's system identifier", "a move to another cluster that keeps the oids"},
    {"timeline", "the timeline", "a promoted replica or a point-in-time recovery"},
    {"branch", "the Neon branch", "another branch, or a restored one"},
};

bool can_ask_as_dispatcher(CheckState& state) {
  return state.database && state.schema_is_current && store::may_call_dispatch(*state.database);
}

}  // namespace

void check_dispatch_calls(CheckState& state, const std::string& name) {
  if (!can_ask_as_dispatcher(state)) return;
  store::try_dispatch_calls(*state.database);
  state.ok(name, "it has the locks, notifications and settings that a dispatcher needs");
}

void check_restore_signs(CheckState& state, const std::string& name) {
  if (!can_ask_as_dispatcher(state)) return;
  const auto signs = store::restore_signs(*state.database);
  std::vector<std::string> seen;
  for (const SignText& text : kSignTexts) {
    const auto sign = std::ranges::find(signs, text.sign, &store::RestoreSign::name);
    if (sign == signs.end()) continue;
    if (!sign->problem) {
      seen.emplace_back(text.name);
      continue;
    }
    state.warn(name,
               fmt::format("{} can't be seen ({}), so {} is noticed only by the dispatcher's journal",
                           text.name, printable(*sign->problem), text.shows),
               "Keep state_dir on a disk that outlasts the dispatcher, and never restore it with the "
               "database. Without the journal, run `outbox pause` on a restored database before a "
               "dispatcher reaches it.");
  }
  if (seen.size() == signs.size()) state.ok(name, "one would show in " + join(seen, ", "));
}

}  // namespace outbox::cli
