// The examples in config/providers, turned towards a local stand-in.
#pragma once

#include <string>

namespace outbox::test {

// The example `name`, whose destination has that name too, with `origin` in each URL, a fixed value for each
// secret, no approval, and `more` added to the destination's own table.
std::string provider_example(const std::string& name, const std::string& origin,
                             const std::string& more = "");

}  // namespace outbox::test
