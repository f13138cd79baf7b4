// RapidCheck with a fixed seed, behind a header that is quick to compile.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace outbox::test {

// Fails the test, with the smallest input found, if `property` throws. The rest are for use inside one.
void for_all(int cases, const std::function<void()>& property);

int number_from(int least, int most);
std::string one_of(const std::vector<std::string>& choices);
// One of the samples, with a few bytes dropped, added, or taken from another.
std::string mutation_of(const std::vector<std::string>& samples);

}  // namespace outbox::test
