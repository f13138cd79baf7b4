#include "support/json_settings.h"

#include "core/error.h"

namespace outbox::test {

std::string ScriptedSecret::value() {
  const std::lock_guard lock(mutex_);
  if (values_.empty()) throw Error(Failure::failed, "the secret can't be read");
  return values_[current_];
}

void ScriptedSecret::forget() {
  const std::lock_guard lock(mutex_);
  if (current_ + 1 < values_.size()) ++current_;
}

const Settings* JsonSettings::nest(std::string_view name, const Json& values) const {
  if (!values.is_object()) fail(name, "must be a table");
  return &nested_.emplace_back(values, place(name) + ".");
}

const Settings* JsonSettings::table(std::string_view name) const {
  return values_[name].is_null() ? nullptr : nest(name, values_[name]);
}

std::vector<const Settings*> JsonSettings::tables(std::string_view name) const {
  std::vector<const Settings*> list;
  for (const Json& item : values_[name].items()) list.push_back(nest(name, item));
  return list;
}

std::shared_ptr<Secret> JsonSettings::secret(std::string_view name) const {
  const Json& source = values_[name];
  if (source.is_null()) return nullptr;
  if (!source.is_object()) return std::make_shared<ScriptedSecret>(std::vector{text(name).value_or("")});
  return std::make_shared<ScriptedSecret>(nest(name, source)->texts("values"));
}

std::vector<std::string> JsonSettings::names() const {
  std::vector<std::string> list;
  for (const auto& member : values_.members()) list.push_back(member.first);
  return list;
}

}  // namespace outbox::test
