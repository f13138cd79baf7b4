// For the commands that set an outbox up: a folder with a config, and a way to run `outbox` there.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "os/files.h"
#include "support/database.h"
#include "support/program.h"

namespace outbox::test {

class SetupFixture : public testing::Test {
 protected:
  void write_config(const std::string& toml) const { os::write_file(folder.file("outbox.toml"), toml); }

  static std::string http_destination(const std::string& name, const std::string& url,
                                      const std::string& more = "") {
    return fmt::format("[destinations.{}]\nkind = 'http'\nurl = '{}'\n{}\n", name, url, more);
  }

  os::ProcessResult outbox_at(const std::string& database_url, std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--database", database_url});
    return run_outbox(arguments, {.cwd = folder.path()});
  }

  os::TempDir folder;
};

}  // namespace outbox::test
