#include "drill/descendants.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "core/text.h"
#include "os/files.h"

namespace outbox::drill {
namespace {

// Of both the process and the file.
constexpr const char* kDrillMark = "outbox drill";
constexpr int kMostAncestors = 1000;

std::optional<pid_t> drill_among_ancestors() {
  pid_t pid = getppid();
  pid_t dead_end = 0;
  for (int i = 0; i < kMostAncestors && pid > 0; ++i) {
    // "PID (NAME) STATE PARENT ...", where NAME may hold any character.
    std::string stat;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat, '\0');
    const std::size_t name_end = std::min(stat.rfind(") "), stat.size());
    if (stat.substr(0, name_end) == fmt::format("{} ({}", pid, kDrillMark)) return pid;
    const auto fields = split(std::string_view(stat).substr(name_end), ' ');
    const pid_t parent = fields.size() > 2 ? parse_number<pid_t>(fields[2]).value_or(0) : 0;
    if (parent == 0 && (pid == 1 || std::exchange(dead_end, pid) == pid)) break;
    // An ancestor that has just ended leads nowhere, and its children have another parent by now.
    pid = parent == 0 ? getppid() : parent;
  }
  return std::nullopt;
}

// Another user's file is never taken, or whoever may run a command through sudo could choose its database.
// The file is pinned before it is judged, since its holder can put another under the same number at any time.
std::string url_held_by(pid_t drill) {
  std::error_code unreadable;
  for (std::filesystem::directory_iterator file(fmt::format("/proc/{}/fd", drill), unreadable);
       file != std::filesystem::directory_iterator(); file.increment(unreadable)) {
    const os::Descriptor pinned(open(file->path().c_str(), O_PATH | O_CLOEXEC));
    const std::string path = fmt::format("/proc/self/fd/{}", pinned.get());
    const std::string target = std::filesystem::read_symlink(path, unreadable);
    struct stat status {};
    if (target.starts_with(fmt::format("/memfd:{}", kDrillMark)) && fstat(pinned.get(), &status) == 0 &&
        status.st_uid == geteuid() && status.st_nlink == 0) {
      return os::read_file(path, 65536);
    }
  }
  return "";
}

}  // namespace

Descendants::Descendants(const std::string& database_url) : file_(memfd_create(kDrillMark, MFD_CLOEXEC)) {
  if (!file_) os::throw_errno("make", "a file in memory");
  os::write_all(file_.get(), database_url, "a file in memory");
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || prctl(PR_SET_NAME, kDrillMark) != 0) {
    os::throw_errno("mark", "the drill's process");
  }
}

void Descendants::reap_orphans() {
  // The kernel gives orphans to the main thread, whereas each os::Process has a thread of its own.
  while (waitpid(-1, nullptr, WNOHANG | __WNOTHREAD) > 0) continue;
}

Ancestor::Ancestor() {
  if (const auto drill = drill_among_ancestors()) url_ = url_held_by(*drill);
}

std::optional<std::string> Ancestor::database(const std::optional<std::string>& named) const {
  if (!url_) return std::nullopt;
  const std::size_t login_end = url_->rfind('@');
  if (login_end == std::string::npos) {
    throw Failed(
        "this runs under another user's drill, so it may use no database: run the drill as this user");
  }
  return named && named->ends_with(url_->substr(login_end)) ? named : url_;
}

}  // namespace outbox::drill
