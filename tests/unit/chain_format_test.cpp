// Stored chains depend on these values. They were computed from docs/internals/log-chain.md with Python's
// hashlib.
#include <gtest/gtest.h>

#include "core/chain.h"

namespace outbox::chain {
namespace {

TEST(ChainFormat, IsThatOfVersion1) {
  const Entry entry =
      entry_of({.id = 7,
                .at = "00030713d1a2b3c4",
                .action_id = "3",
                .key = "k",
                .type = "approved",
                .actor = "zoë",
                .detail = R"({"z": true, "by": ["a", null], "note": "a\nb", "flags": [], "revision": 1.0})",
                .salt = "6f1c0c52-5a3e-4d0b-9c55-0c9d6b1f7a10"});
  EXPECT_EQ(entry.hash, "e199c35739532ab152574deac19945219b8ba95c68a86e300e73ddd05df3ab7f");
  EXPECT_EQ(entry.erasable_hash, "79364539b62cd63b081dc4232191c6338ec17e751d9e46399bff81af2b8b43cb");
  std::string entries;
  append_entry(entries, entry);
  EXPECT_EQ(head_after({}, "{[1,8)}", entries).text(),
            "1:78349a2a8a321bc6afac6aa4cdc269b4204f3a86f96c14151b4db81c87796de9");
}

}  // namespace
}  // namespace outbox::chain
