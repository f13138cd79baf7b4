#include "engine/journal_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "core/crypto.h"
#include "core/json.h"
#include "core/state_folder.h"
#include "engine/journal_format.h"
#include "os/files.h"

namespace outbox::engine {
namespace {

constexpr std::size_t kMostHistoryBytes = std::size_t{64} << 20U;
constexpr std::size_t kLeastSegmentCost = std::size_t{32} << 10U;  // so that their number is bounded too
constexpr std::size_t kMarkBytes = 128;

std::size_t size_of_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

}  // namespace

JournalFolder::JournalFolder(const std::string& state_dir, const std::string& outbox_id)
    : path_(fmt::format("{}/{}{}", state_dir, kJournalFolderPrefix, outbox_id)) {}

std::vector<std::string> JournalFolder::names_with(const std::string& suffix) const {
  std::vector<std::string> names;
  std::error_code problem;
  for (std::filesystem::directory_iterator entry(path_, problem), end; entry != end;
       entry.increment(problem)) {
    const std::string& name = entry->path().native();
    if (name.ends_with(suffix)) names.push_back(name.substr(0, name.size() - suffix.size()));
  }
  if (problem) throw Error(Failure::failed, fmt::format("cannot list {}: {}", path_, problem.message()));
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> JournalFolder::segments() const {
  return names_with(kSegmentSuffix);
}

std::vector<std::string> JournalFolder::unsettled() const {
  return names_with(kRepliesSuffix);
}

bool JournalFolder::is_abandoned(const std::string& segment) {
  const os::Descriptor replies(open((segment + kRepliesSuffix).c_str(), O_RDONLY | O_CLOEXEC));
  return replies && flock(replies.get(), LOCK_SH | LOCK_NB) == 0;
}

void JournalFolder::settle(const std::string& segment) {
  const std::string log = segment + kSegmentSuffix;
  if (size_of_file(log) <= header_line(log).size()) unlink(log.c_str());
  unlink((segment + kRepliesSuffix).c_str());
}

std::string JournalFolder::prepare_segment() const {
  os::make_private_folder(path_);
  std::vector<std::string> newest_first = segments();
  std::reverse(newest_first.begin(), newest_first.end());
  std::size_t kept_bytes = 0;
  for (const std::string& segment : newest_first) {
    const std::string log = segment + kSegmentSuffix;
    kept_bytes += std::max(size_of_file(log), kLeastSegmentCost);
    if (kept_bytes > kMostHistoryBytes && access((segment + kRepliesSuffix).c_str(), F_OK) != 0) {
      unlink(log.c_str());
    }
  }
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format("{}/{:020}-{}", path_, now.count(), to_hex(random_bytes(4)));
}

Mark JournalFolder::read_mark() const {
  const std::string file = path_ + "/mark";
  if (access(file.c_str(), F_OK) != 0) return {};
  const auto mark = Json::try_parse(os::read_file(file, 1U << 20U));
  if (!mark || !mark->is_array() || mark->items().size() < 2 || !mark->items()[0].is_number()) return {};
  return {mark->items()[0].integer(), mark->items()[1].text()};
}

// Overwritten in place, in one sector, so that it needs no new room on the disk.
void JournalFolder::write_mark(const Mark& mark) const {
  const std::string file = path_ + "/mark";
  const os::Descriptor out(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!out) os::throw_errno("write", file);
  std::string text = Json::array({mark.beat, mark.cluster_identity}).dump();
  text.resize(kMarkBytes, ' ');
  os::write_all(out.get(), text, file);
}

}  // namespace outbox::engine
