#include "http/placeholders.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace outbox::http {

bool is_member_path(std::string_view name) {
  const auto steps = split(name, '.');
  return !name.empty() && name.find_first_of("{}/?&=#\" ") == std::string_view::npos &&
         std::ranges::none_of(steps, &std::string_view::empty) && printable(name) == name;
}

const Json* member_at(const Json& object, std::string_view path) {
  const Json* value = &object;
  for (const std::string_view step : split(path, '.')) {
    value = value->find(step);
    if (value == nullptr) break;
  }
  return value;
}

void check_placeholders(const Settings& settings, std::string_view setting,
                        const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (split(name, '.').front() != "outbox" || name == "outbox.key" || name == "outbox.id") continue;
    settings.fail(setting, "has {{{}}}, but there are only {{outbox.key}} and {{outbox.id}}", name);
  }
}

Json placeholder_values(const std::vector<std::string>& names, const Action& action) {
  Json values = Json::object();
  for (const std::string& name : names) {
    const std::string member = name.substr(0, name.find('.'));
    if (const Json* value = action.payload.find(member)) values.set(member, *value);
  }
  values.set("outbox", Json::object({{"key", action.key}, {"id", action.id}}));
  return values;
}

TextTemplate::TextTemplate(const Settings& settings, std::string_view setting)
    : setting_(setting), texts_(1) {
  const std::string written = settings.text(setting).value_or("");
  for (std::string_view rest = written; !rest.empty();) {
    const std::size_t close = rest.starts_with('{') ? rest.find('}') : std::string_view::npos;
    if (close != std::string_view::npos && is_member_path(rest.substr(1, close - 1))) {
      names_.emplace_back(rest.substr(1, close - 1));
      texts_.emplace_back();
      rest.remove_prefix(close + 1);
    } else {
      texts_.back() += rest.front();
      rest.remove_prefix(1);
    }
  }
  check_placeholders(settings, setting, names_);
}

std::string TextTemplate::fill(const Action& action) const {
  const Json values = placeholder_values(names_, action);
  std::string text = texts_.front();
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Json* value = member_at(values, names_[i]);
    // An empty value would match what belongs to others.
    if (value == nullptr || value->is_object() || value->is_array() || value->text().empty()) {
      throw BadInput("payload.{} is required by `{}`: it must be a number, or a string that isn't empty",
                     names_[i], setting_);
    }
    text += value->text() + texts_[i + 1];
  }
  return text;
}

}  // namespace outbox::http
