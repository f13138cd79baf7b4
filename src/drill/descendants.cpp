#include "drill/descendants.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/text.h"
#include "os/files.h"

namespace outbox::drill {
namespace {

// Of both the process and the file.
constexpr const char* kDrillMark = "outbox drill";
constexpr int kMostAncestors = 1000;

std::optional<pid_t> drill_among_ancestors() {
  pid_t pid = getppid();
  for (int i = 0; i < kMostAncestors && pid > 0; ++i) {
    // "PID (NAME) STATE PARENT ...", where NAME may hold any character.
    std::string stat;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat, '\0');
    const std::size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos) break;
    if (stat.substr(0, name_end) == fmt::format("{} ({}", pid, kDrillMark)) return pid;
    const auto fields = split(std::string_view(stat).substr(name_end + 2), ' ');
    pid = fields.size() > 1 ? parse_number<pid_t>(fields[1]).value_or(0) : 0;
  }
  return std::nullopt;
}

// Another user's file is never taken, or whoever may run a command through sudo could choose its database.
std::string url_held_by(pid_t drill) {
  std::error_code unreadable;
  for (const auto& file :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", drill), unreadable)) {
    const std::string target = std::filesystem::read_symlink(file, unreadable);
    struct stat status {};
    if (target.starts_with(fmt::format("/memfd:{}", kDrillMark)) && stat(file.path().c_str(), &status) == 0 &&
        status.st_uid == geteuid()) {
      return os::read_file(file.path(), 65536);
    }
  }
  throw Failed("this runs under another user's drill, so it may use no database: run the drill as this user");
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

std::optional<std::string> database_under_drill(const std::optional<std::string>& named) {
  const auto drill = drill_among_ancestors();
  if (!drill) return std::nullopt;
  const std::string url = url_held_by(*drill);
  return named && named->ends_with(url.substr(url.rfind('@'))) ? *named : url;
}

}  // namespace outbox::drill
