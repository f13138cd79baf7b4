// Keeps the allocator from holding on to what large payloads have used.
#pragma once

namespace outbox::os {

// From now on, a block of a mebibyte or more goes back to the system when it is freed. Call it before any
// thread starts.
void map_large_blocks();

// Gives the free pages among the small blocks back too. It takes milliseconds.
void release_free_memory();

}  // namespace outbox::os
