// What a probe looks for in a reply: the settings pointer, equals and contains.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "http/placeholders.h"
#include "http/pointer.h"

namespace outbox::http {

class Search {
 public:
  // Whether a value is the one that an action would have left.
  using Test = std::function<bool(const Json&)>;

  // Throws Error(bad_input) on a bad setting.
  explicit Search(const Settings& probe);

  // Without a pointer, the status answers.
  const std::optional<std::string>& pointer() const { return pointer_; }

  // Throws Error(bad_input) if the payload can't fill a placeholder.
  Test test_for(const Action& action) const;

 private:
  std::optional<std::string> pointer_;
  Json equals_;
  std::optional<TextTemplate> equals_text_;  // set if `equals` has placeholders
  std::optional<TextTemplate> contains_;
};

}  // namespace outbox::http
