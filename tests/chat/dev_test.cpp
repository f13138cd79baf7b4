// `outbox dev` with a config that has a chat.
#include "fixture.h"

namespace outbox::test {
namespace {

TEST(ChatUnderDev, ItPostsCards) {
  TelegramStandIn telegram;
  const os::TempDir home;
  const std::string here = home.file("project");
  os::make_private_folder(here);
  os::write_file(here + "/telegram", fmt::format("42:{}\n", StandIn::kSecret));
  os::write_file(
      here + "/real.toml",
      destination_toml("posts", "http", "url = 'http://127.0.0.1:1'\nhold = '1h'") + telegram.toml());
  Daemon dev({"dev", "--config", "real.toml"}, {.env = {{"CREDENTIALS_DIRECTORY", here}}, .cwd = here});
  ASSERT_TRUE(dev.wait_for_output("Ctrl-C stops")) << dev.output();
  ASSERT_EQ(run_outbox({"enqueue", "first-post", "posts", "--payload", "{}"}, {.cwd = here}).status, 0);
  EXPECT_TRUE(
      eventually([&] { return !telegram.messages().empty() && telegram.messages()[0].has("first-post"); }));
  dev.signal(SIGINT);
  EXPECT_EQ(dev.wait(), 0);
}

}  // namespace
}  // namespace outbox::test
