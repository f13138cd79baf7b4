// Placeholders that read an action: {name} and {a.b} for its payload, {outbox.key} and {outbox.id} for
// itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/action.h"
#include "core/settings.h"

namespace outbox::http {

// Whether this may stand between a placeholder's braces.
bool is_member_path(std::string_view name);

// The member at a path like "a.b"; nullptr if there is none.
const Json* member_at(const Json& object, std::string_view path);

// Throws Error(bad_input), naming `setting`, for a name under "outbox" that doesn't exist.
void check_placeholders(const Settings& settings, std::string_view setting,
                        const std::vector<std::string>& names);

// What `names` read. Of a payload, which may be large, only the members that they name.
Json placeholder_values(const std::vector<std::string>& names, const Action& action);

// Text whose placeholders are filled in as they are. A brace that is no part of one is plain text.
class TextTemplate {
 public:
  // Reads the string `setting`. Throws Error(bad_input).
  TextTemplate(const Settings& settings, std::string_view setting);

  const std::vector<std::string>& names() const { return names_; }

  // Throws Error(bad_input), naming the member that is missing, empty, or not a string, number or boolean.
  std::string fill(const Action& action) const;

 private:
  std::string setting_;
  std::vector<std::string> names_;
  std::vector<std::string> texts_;  // before each of names_, and after the last
};

}  // namespace outbox::http
