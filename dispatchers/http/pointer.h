// JSON pointers in which a * stands for every item of a list, and how the values that they find compare.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/json.h"

namespace outbox::http {

// Where a pointer led.
struct Location {
  // From the document itself down to the value.
  std::vector<const Json*> path;
  // The item that the first * stood for; nullptr if there was none.
  const Json* item = nullptr;

  const Json& value() const { return *path.back(); }
};

bool has_wildcard(std::string_view pointer);

// Visits each value that `pointer` finds, in the document's order. In an object, * is a name like any other.
void visit_values(const Json& document, std::string_view pointer,
                  const std::function<void(const Location&)>& visit);

// 1 equals 1.0, but two long ids that round to the same double differ.
bool same_value(const Json& one, const Json& other);

}  // namespace outbox::http
