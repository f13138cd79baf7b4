#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/framework/input.h"
#include "os/files.h"
#include "parsers.h"
#include "property.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class BatchFile : public testing::Test {
 protected:
  Json read(const std::string& text) const {
    os::write_file(folder.file("batch"), text);
    Json items = Json::array();
    cli::Batch(folder.file("batch")).for_each([&](const Json& item) {
      if (item["bad"] == Json(true)) throw Error(Failure::bad_input, "it is bad");
      items.push_back(item);
    });
    return items;
  }

  os::TempDir folder;
};

TEST_F(BatchFile, LinesAndOneArrayGiveTheSameItems) {
  for_all(30, [&] {
    Json items = Json::array();
    std::string lines = one_of({"", "\xEF\xBB\xBF", "\n"});
    for (int left = number_from(1, 4); left > 0; --left) {
      items.push_back(Json::object({{"key", one_of({"a", "[\r\n", "é"})}}));
      lines += items.items().back().dump() + one_of({"\n", "\r\n", "\r", "\n \n", left == 1 ? "" : "\n"});
    }
    require(read(lines) == items && read(items.pretty()) == items && read(items.dump()) == items, lines);
  });
}

TEST_F(BatchFile, AnErrorInAnArrayNamesThePlace) {
  EXPECT_THAT([&] { read("[{},\n\n{\n\"bad\": true}]"); },
              ThrowsMessage<Error>(HasSubstr("batch: line 3, item 2: it is bad")));
  EXPECT_THAT([&] { read("[{},\n{\"a\": 1, \"a\": 2}]"); },
              ThrowsMessage<Error>(HasSubstr("line 2, column 12: the member \"a\" appears twice")));
}

TEST_F(BatchFile, ShowsProgressOnATerminal) {
  const os::Descriptor screen(posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_EQ(unlockpt(screen.get()), 0);
  const os::Descriptor terminal(open(ptsname(screen.get()), O_WRONLY | O_NOCTTY));
  const os::Descriptor saved(dup(STDERR_FILENO));
  dup2(terminal.get(), STDERR_FILENO);
  read("{}\n{}\n");
  dup2(saved.get(), STDERR_FILENO);
  os::write_all(terminal.get(), "end", "the terminal");
  std::string shown;
  while (!shown.ends_with("end")) shown += os::read_some(screen.get(), "the terminal");
  EXPECT_THAT(shown, HasSubstr("\rbatch: 1 read, 50%"));
  EXPECT_THAT(shown, testing::EndsWith("   \rend"));
}

}  // namespace
}  // namespace outbox::test
