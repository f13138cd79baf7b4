#include "os/memory.h"

#include <malloc.h>

namespace outbox::os {

void map_large_blocks() {
  // Left alone, glibc raises both limits as large blocks are freed, and each arena keeps up to 64 MiB.
  constexpr int kLargeBlock = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBlock);
}

void release_free_memory() {
  malloc_trim(0);
}

}  // namespace outbox::os
