#include "fixture.h"

namespace outbox::test {
namespace {

using ManyParents = EngineTest;

TEST_F(ManyParents, DoNotStopTheDispatcher) {
  configure(http_toml("api"));
  database().connect("alice").script(R"(
    SELECT count(outbox.enqueue('p' || i, 'api', '{}')) FROM generate_series(1, 1000) i;
    SELECT count(outbox.cancel('p' || i)) FROM generate_series(1, 1000) i;
    SELECT count(outbox.enqueue('c' || j, 'api', '{}',
                                after_keys => ARRAY(SELECT 'p' || i FROM generate_series(1, 1000) i)))
    FROM generate_series(1, 150) j)");
  const auto daemon = start();
  flush();
  EXPECT_TRUE(gives("SELECT jsonb_array_length(flags) FROM outbox.actions WHERE key = 'c150'", "10"));
}

}  // namespace
}  // namespace outbox::test
