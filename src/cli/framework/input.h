// JSON that a user hands over on the command line or in a file. Errors name the source and the line.
#pragma once

#include <functional>
#include <string>

#include "core/json.h"

namespace outbox::cli {

// The value of `option` is JSON, "@FILE", or "-" for standard input.
Json read_json_option(const std::string& option, const std::string& value);

// `path` may be "-".
Json read_json_file(const std::string& path);

class Batch {
 public:
  // JSON Lines, or one JSON array. `path` may be "-".
  explicit Batch(const std::string& path);

  // In the file's order, showing progress on a terminal. An Error from `take` is thrown again with the item's
  // place in front.
  void for_each(const std::function<void(const Json&)>& take) const;

 private:
  void for_each_item(const std::function<void(const Json&)>& take) const;
  void for_each_line(const std::function<void(const Json&)>& take) const;

  std::string name_;
  std::string text_;
};

}  // namespace outbox::cli
