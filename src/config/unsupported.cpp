#include "config/unsupported.h"

namespace outbox::config {
namespace {

struct Unsupported {
  Section section;
  std::string_view name;
};

constexpr Unsupported kUnsupported[] = {
    {Section::destination, "amount"},
    {Section::destination, "only_if"},
    {Section::destination, "rate"},
};

}  // namespace

void refuse_unsupported(const Table& table, Section section) {
  constexpr std::string_view kProblem = "is not supported by this version of Outbox";
  for (const Unsupported& setting : kUnsupported) {
    if (setting.section == section && table.peek(setting.name) != nullptr) table.fail(setting.name, kProblem);
  }
}

}  // namespace outbox::config
