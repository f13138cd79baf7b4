#include "config/unsupported.h"

#include <fmt/core.h>

#include "core/text.h"

namespace outbox::config {
namespace {

struct Unsupported {
  Section section;
  std::string_view name;
  // If given, only this value of the setting is refused.
  std::string_view value;
};

constexpr Unsupported kUnsupported[] = {
    {Section::root, "notify"},
    {Section::root, "web"},
    {Section::database, "after_failover"},
    {Section::destination, "kind", "command"},
    {Section::destination, "agents"},
    {Section::destination, "amount"},
    {Section::destination, "auth"},
    {Section::destination, "command"},
    {Section::destination, "fields"},
    {Section::destination, "key"},
    {Section::destination, "lookalike"},
    {Section::destination, "only_if"},
    {Section::destination, "pause_agent_above"},
    {Section::destination, "rate"},
    {Section::destination, "recipients"},
    {Section::destination, "review_hours"},
    {Section::destination, "weak_keys"},
    {Section::secret, "command"},
    {Section::secret, "ttl"},
};

}  // namespace

void refuse_unsupported(const Table& table, Section section) {
  constexpr std::string_view kProblem = "is not supported by this version of Outbox";
  for (const Unsupported& setting : kUnsupported) {
    const Node* found = setting.section == section ? table.peek(setting.name) : nullptr;
    if (found == nullptr) continue;
    if (setting.value.empty()) table.fail(setting.name, kProblem);
    if (ascii_lower(found->scalar.text()) == setting.value) {
      table.fail(setting.name, fmt::format(R"(= "{}" {})", setting.value, kProblem));
    }
  }
}

}  // namespace outbox::config
