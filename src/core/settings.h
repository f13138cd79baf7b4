// One table of the configuration, as a sender kind sees it.
//
// Asking for a name makes it a known setting; the loader afterwards refuses whatever nobody asked for. A
// value of the wrong type throws Error(bad_input) with file and line. A table lives only while the config
// loads; the secrets that it hands out live on.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/duration.h"
#include "core/json.h"
#include "core/secret.h"

namespace outbox {

class Settings {
 public:
  virtual ~Settings() = default;

  // The whole value, with everything inside it taken as known; null if it isn't set.
  virtual Json value(std::string_view name) const = 0;
  // A nested table, whose own names are checked in turn; nullptr if it isn't set.
  virtual const Settings* table(std::string_view name) const = 0;
  virtual std::vector<const Settings*> tables(std::string_view name) const = 0;
  // A source such as { env = "NAME" }, or a plain string; nullptr if it isn't set.
  virtual std::shared_ptr<Secret> secret(std::string_view name) const = 0;
  // A file or folder, made absolute from the config file's own folder.
  virtual std::optional<std::string> path(std::string_view name) const = 0;
  // The same for `written`, which is part of the setting `name`.
  virtual std::string absolute(std::string_view /*name*/, std::string written) const { return written; }
  // For tables whose names the user chooses.
  virtual std::vector<std::string> names() const = 0;
  // "FILE:LINE: full.name", with the table's own line if the name isn't set.
  virtual std::string place(std::string_view name) const = 0;

  // `problem` continues the sentence that the name begins: "must be a URL".
  [[noreturn]] void fail(std::string_view name, std::string_view problem) const;
  template <typename... Values>
  [[noreturn]] void fail(std::string_view name, fmt::format_string<Values...> format,
                         Values&&... values) const {
    fail(name, fmt::format(format, std::forward<Values>(values)...));
  }

  std::optional<std::string> text(std::string_view name) const;
  std::string required_text(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  // A program and its arguments; empty if it isn't set. A program with a slash is made absolute like a path.
  std::vector<std::string> command(std::string_view name) const;
  std::optional<bool> flag(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t least, std::int64_t most) const;
  std::optional<Duration> duration(std::string_view name, Duration least = 0ms) const;
  // One of `choices` in any letter case; the first is the default.
  std::string choice(std::string_view name, const std::vector<std::string>& choices) const;
};

}  // namespace outbox
