#include "http/pointer.h"

#include <algorithm>
#include <cstdlib>

#include "core/text.h"

namespace outbox::http {
namespace {

void walk(const Json& here, std::string_view pointer, Location& location,
          const std::function<void(const Location&)>& visit) {
  location.path.push_back(&here);
  const std::string_view step = pointer.substr(0, pointer.find('/', 1));
  if (pointer.empty()) {
    visit(location);
  } else if (step == "/*" && here.is_array()) {
    const Json* outer_item = location.item;
    for (const Json& item : here.items()) {
      location.item = outer_item != nullptr ? outer_item : &item;
      walk(item, pointer.substr(step.size()), location, visit);
    }
    location.item = outer_item;
  } else if (const Json* next = here.at_pointer(step)) {
    walk(*next, pointer.substr(step.size()), location, visit);
  }
  location.path.pop_back();
}

}  // namespace

bool has_wildcard(std::string_view pointer) {
  return std::ranges::count(split(pointer, '/'), "*") != 0;
}

void visit_values(const Json& document, std::string_view pointer,
                  const std::function<void(const Location&)>& visit) {
  Location location;
  walk(document, pointer, location, visit);
}

bool same_value(const Json& one, const Json& other) {
  if (one == other) return true;
  // Json::real() would throw on a number that is out of range.
  const auto rounded = [](const Json& number) { return std::strtod(number.text().c_str(), nullptr); };
  return one.is_number() && other.is_number() &&
         (one.text() + other.text()).find_first_of(".eE") != std::string::npos &&
         rounded(one) == rounded(other);
}

}  // namespace outbox::http
