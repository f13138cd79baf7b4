// Whole files and folders. Every failure is an Error that names the path.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace outbox::os {

// A file that is missing, unreadable or longer than `most_bytes` is Error(bad_input).
std::string read_file(const std::string& path, std::size_t most_bytes);

// The same as UTF-8 (see decode_text_file). "-" is standard input.
std::string read_text_file(const std::string& path, std::size_t most_bytes);

// Replaces the file durably and in one step: a reader sees the old content or the new.
void write_file(const std::string& path, std::string_view content, mode_t mode = 0600);

// Makes the folder, for its owner only, and its parents. One that exists is left as it is.
void make_private_folder(const std::string& path);

// Opens a folder and locks it for as long as the descriptor, or a child's copy of it, stays open. Empty if
// another still holds the lock after `patience`.
Descriptor lock_folder(const std::string& path, Duration patience = 0ms);

// A new private folder under $TMPDIR, removed with all it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  // The path of `name` inside it.
  std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace outbox::os
