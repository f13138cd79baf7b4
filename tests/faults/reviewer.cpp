#include "reviewer.h"

#include <fmt/core.h>

#include "core/json.h"
#include "ledger.h"

namespace outbox::faults {
namespace {

View view_of(int action, const std::string& receipt) {
  const Json shown = Json::parse(receipt);
  return {action, shown["state"].string(), shown["etag"].string()};
}

}  // namespace

View Reviewer::look(int action) {
  return view_of(action, session_.text("SELECT outbox.receipt($1)", {key_of(action)}));
}

std::optional<View> Reviewer::act(const std::string& verb, const View& view, const std::string& argument) {
  store::Values values{key_of(view.action), view.etag};
  if (!argument.empty()) values.emplace_back(argument);
  try {
    const std::string receipt = session_.text(
        fmt::format("SELECT outbox.{}($1{}, etag => nullif($2, ''))", verb, argument.empty() ? "" : ", $3"),
        values);
    ++counts_.accepted;
    return view_of(view.action, receipt);
  } catch (const store::SqlError& error) {
    if (error.sqlstate() != "OB003" && error.sqlstate() != "OB004") throw;
    ++counts_.refused;
    return std::nullopt;
  }
}

}  // namespace outbox::faults
