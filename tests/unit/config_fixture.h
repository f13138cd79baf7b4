// Loads configs with a sender kind that has one setting of each type.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <optional>

#include "config/config.h"
#include "core/error.h"
#include "os/files.h"

namespace outbox::test {

class ConfigFixture : public testing::Test {
 protected:
  ~ConfigFixture() override {
    for (const auto& [name, value] : saved_) put_variable(name, value);
  }

  Config load(const std::string& toml) const {
    static constexpr SenderKind kKinds[] = {
        {"sample", describe_sample, [](const Settings&) { return std::unique_ptr<Sender>(); }}};
    os::write_file(path(), toml);
    return load_config(path(), kKinds);
  }

  // `settings` start on line 4.
  static std::string with_destination(const std::string& settings) {
    return "[destinations.posts]\nkind = 'sample'\ntarget = 'here'\n" + settings + "\n";
  }

  // The message of the bad input that `work` must throw, without the folder.
  std::string refusal_of(const std::function<void()>& work) const {
    try {
      work();
    } catch (const Error& error) {
      EXPECT_EQ(error.failure(), Failure::bad_input);
      const std::string message = error.what();
      return message.starts_with(folder.path()) ? message.substr(folder.path().size() + 1) : message;
    }
    ADD_FAILURE() << "nothing was refused";
    return "";
  }

  std::string refusal(const std::string& toml) const {
    return refusal_of([&] { load(toml); });
  }

  // Until the test ends.
  void set_variable(const std::string& name, const std::optional<std::string>& value) {
    const char* old = std::getenv(name.c_str());
    saved_.emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
    put_variable(name, value);
  }

  std::string path() const { return folder.file("outbox.toml"); }

  os::TempDir folder;

 private:
  static Description describe_sample(const Settings& settings) {
    settings.required_text("target");
    settings.secret("bearer");
    if (const Settings* headers = settings.table("headers")) {
      for (const std::string& name : headers->names()) headers->secret(name);
    }
    for (const Settings* rule : settings.tables("rules")) rule->integer("status", 100, 599);
    return {.shape = settings.value("shape")};
  }

  static void put_variable(const std::string& name, const std::optional<std::string>& value) {
    EXPECT_EQ(value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str()), 0);
  }

  std::map<std::string, std::optional<std::string>> saved_;
};

}  // namespace outbox::test
