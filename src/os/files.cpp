#include "os/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "core/text_file.h"

namespace outbox::os {
namespace {

std::string read_to_end(int descriptor, const std::string& name, std::size_t most_bytes) {
  std::string content;
  while (true) {
    const std::string part = read_some(descriptor, name);
    if (part.empty()) return content;
    if (part.size() > most_bytes - content.size()) {
      throw BadInput("{} is too large: the limit is {} bytes", name, most_bytes);
    }
    content += part;
  }
}

std::string folder_of(const std::string& path) {
  const std::string parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

Descriptor open_folder(const std::string& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) throw_errno("open", path);
  return folder;
}

}  // namespace

std::string read_file(const std::string& path, std::size_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) throw_errno("read", path, Failure::bad_input);
  return read_to_end(file.get(), path, most_bytes);
}

std::string read_text_file(const std::string& path, std::size_t most_bytes) {
  if (path != "-") return decode_text_file(read_file(path, most_bytes), path);
  const std::string name = "standard input";
  return decode_text_file(read_to_end(STDIN_FILENO, name, most_bytes), name);
}

void write_file(const std::string& path, std::string_view content, mode_t mode) {
  const std::string folder = folder_of(path);
  std::string draft = folder + "/.draft-XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw_errno("write", path);
  try {
    write_all(file.get(), content, path);
    if (fchmod(file.get(), mode) != 0 || fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
      throw_errno("write", path);
    }
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  // Some file systems can't sync a folder.
  if (fsync(open_folder(folder).get()) != 0 && errno != EINVAL) throw_errno("write", path);
}

void make_private_folder(const std::string& path) {
  if (path.size() > 1 && path.ends_with('/')) return make_private_folder(path.substr(0, path.size() - 1));
  std::error_code ignored;  // mkdir reports it
  std::filesystem::create_directories(folder_of(path), ignored);
  if (mkdir(path.c_str(), 0700) == 0) return;
  if (errno != EEXIST) throw_errno("create", path);
  open_folder(path);
}

Descriptor lock_folder(const std::string& path, Duration patience) {
  Descriptor folder = open_folder(path);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("lock", path);
    if (std::chrono::steady_clock::now() >= deadline) return {};
    std::this_thread::sleep_for(20ms);
  }
  return folder;
}

TempDir::TempDir() {
  const char* base = std::getenv("TMPDIR");
  path_ = std::filesystem::absolute(base != nullptr && *base != '\0' ? base : "/tmp") / "outbox-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw_errno("create", path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace outbox::os
