// What the system lets this process use, and a count of the times that it ran short. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace outbox::os {

inline constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

struct Limits {
  std::size_t files = kUnlimited;
  std::size_t tasks = kUnlimited;   // threads and processes
  std::size_t memory = kUnlimited;  // bytes
};

// Raises the limit on files as far as is allowed and of use, and returns the tightest of the resource limits
// and of the control groups' limits. Under a limit on address space it also makes threads reserve less of
// that, so call it before any thread starts.
Limits claim_limits();

// False if a call must not open another descriptor, because the last ones are kept for the journal and the
// database. That counts as a shortage, and sets errno.
bool has_spare_files();

// Counts `error`, an errno, if it means that descriptors, tasks or memory ran out.
void note_if_shortage(int error);
// Work that failed while this number rose may have failed for want of a resource.
std::uint64_t shortages();

}  // namespace outbox::os
