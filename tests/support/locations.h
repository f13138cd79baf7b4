// Where the build put things.
#pragma once

#include <string>

namespace outbox::test {

// The `outbox` program.
std::string program_path();

// A file of the checkout, such as "config/outbox.toml".
std::string source_path(const std::string& relative);

}  // namespace outbox::test
