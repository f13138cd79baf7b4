// Settings from a JSON object, for testing a sender without a config file.
#pragma once

#include <list>
#include <mutex>

#include "core/settings.h"

namespace outbox::test {

// Has each of its values in turn: forget() moves on to the next, and the last one stays.
class ScriptedSecret : public Secret {
 public:
  explicit ScriptedSecret(std::vector<std::string> values) : values_(std::move(values)) {}

  // Throws Error if there are no values.
  std::string value() override;
  void forget() override;

 private:
  std::mutex mutex_;
  std::vector<std::string> values_;
  std::size_t current_ = 0;
};

// A secret is a plain string, or {"values": [...]} for a ScriptedSecret.
class JsonSettings : public Settings {
 public:
  explicit JsonSettings(Json values, std::string prefix = "")
      : values_(std::move(values)), prefix_(std::move(prefix)) {}

  Json value(std::string_view name) const override { return values_[name]; }
  const Settings* table(std::string_view name) const override;
  std::vector<const Settings*> tables(std::string_view name) const override;
  std::shared_ptr<Secret> secret(std::string_view name) const override;
  std::optional<std::string> path(std::string_view name) const override { return text(name); }
  std::vector<std::string> names() const override;
  std::string place(std::string_view name) const override { return prefix_ + std::string(name); }

 private:
  const Settings* nest(std::string_view name, const Json& values) const;

  Json values_;
  std::string prefix_;
  mutable std::list<JsonSettings> nested_;
};

}  // namespace outbox::test
