// The examples in config/providers, turned towards a local stand-in.
#pragma once

#include <string>

namespace outbox::test {

inline constexpr const char* kExampleSecret = "c3RhbmQtaW4tc2VjcmV0";

// The example `name`, whose destination has that name too, with `origin` in each URL, kExampleSecret for each
// secret, no approval, and `more` added to the destination's own table.
std::string provider_example(const std::string& name, const std::string& origin,
                             const std::string& more = "");

// The payload that the example's opening comment gives.
std::string example_payload(const std::string& name);

}  // namespace outbox::test
