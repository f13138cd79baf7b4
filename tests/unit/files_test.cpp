#include "os/files.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "core/text_file.h"

namespace outbox::os {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, WritingReplacesAFilePrivatelyAndLeavesNoDraft) {
  const TempDir folder;
  write_file(folder.file("a"), "a longer first text", 0644);
  write_file(folder.file("a"), "x\0y"s);

  using std::filesystem::perms;
  EXPECT_EQ(read_file(folder.file("a"), 3), "x\0y"s);
  EXPECT_EQ(std::filesystem::status(folder.file("a")).permissions(), perms::owner_read | perms::owner_write);
  make_private_folder(folder.file("b"));
  EXPECT_THROW(write_file(folder.file("b"), "onto a folder"), Error);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const TempDir folder;
  write_file(folder.file("four"), "1234");
  EXPECT_THAT([&] { read_file(folder.file("four"), 3); },
              ThrowsMessage<Error>(HasSubstr("four is too large")));
  EXPECT_THAT([&] { read_file(folder.file("gone"), 3); },
              ThrowsMessage<Error>(HasSubstr("gone: No such file")));
  EXPECT_THAT([&] { read_file(folder.path(), 3); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { make_private_folder(folder.file("four")); },
              ThrowsMessage<Error>(HasSubstr("Not a directory")));
}

TEST(Files, AFolderHasOneLockAtATime) {
  const TempDir folder;
  Descriptor first = lock_folder(folder.path());
  ASSERT_TRUE(first);
  EXPECT_FALSE(lock_folder(folder.path()));
  first.close();
  EXPECT_TRUE(lock_folder(folder.path()));
}

TEST(TextFile, ReadsWhatWindowsToolsWrite) {
  EXPECT_EQ(decode_text_file("\xEF\xBB\xBFZoë \uFFFD", "f"), "Zoë \uFFFD");
  EXPECT_EQ(decode_text_file("\xFF\xFE\xEB\0\x3D\xD8\0\xDE"s, "f"), "ë😀");
  EXPECT_EQ(decode_text_file("\xFE\xFF\0\xEB\xD8\x3D\xDE\0"s, "f"), "ë😀");
  EXPECT_EQ(decode_text_file("", "f"), "");
}

TEST(TextFile, RefusesOtherEncodingsWithTheLine) {
  for (const std::string& bytes : {"a\nZo\xEB"s, "a\nb\0"s, "\xFF\xFE\n\0\x3D\xD8"s, "\xFF\xFE\n\0x"s}) {
    EXPECT_THAT([&] { decode_text_file(bytes, "f.json"); },
                ThrowsMessage<Error>(HasSubstr("f.json, line 2")));
  }
}

}  // namespace
}  // namespace outbox::os
