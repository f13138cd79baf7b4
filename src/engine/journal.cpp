#include "engine/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "engine/journal_format.h"
#include "os/descriptor.h"

namespace outbox::engine {
namespace {

// Of both its files. A successor reads all that are unsettled before it sends.
constexpr std::size_t kSegmentBytes = std::size_t{2} << 20U;

os::Descriptor create_new(const std::string& path, int flags = 0) {
  os::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | flags, 0600));
  if (!file) os::throw_errno("create", path);
  return file;
}

Error unusable_journal(std::string_view cause) {
  return {Failure::failed,
          fmt::format("the journal can't be kept ({}): free some room, or make state_dir writable", cause)};
}

}  // namespace

struct Journal::Segment {
  std::string name;
  os::Descriptor log;
  os::Descriptor replies;
  std::atomic<std::size_t> bytes = 0;
  std::atomic<bool> unsynced = false;
  std::size_t unrecorded = 0;
  // With O_APPEND no line could be overwritten, so the log's end is kept here.
  std::mutex end_mutex;
  std::size_t log_end = 0;

  // These three set errno if they fail. Each is one write: after a short one, the rest could land behind
  // another thread's line.
  bool overwrite(std::size_t offset, std::string_view text) const {
    errno = ENOSPC;
    return pwrite(log.get(), text.data(), text.size(), static_cast<off_t>(offset)) == std::ssize(text);
  }

  // Returns where the text begins.
  std::optional<std::size_t> append(std::string_view text) {
    const std::lock_guard lock(end_mutex);
    const std::size_t start = log_end;
    errno = ENOSPC;
    const ssize_t written = pwrite(log.get(), text.data(), text.size(), static_cast<off_t>(start));
    log_end += std::max<ssize_t>(written, 0);
    bytes += text.size();
    return written == std::ssize(text) ? std::optional(start) : std::nullopt;
  }

  bool append_reply(std::string_view text) {
    errno = ENOSPC;
    bytes += text.size();
    return write(replies.get(), text.data(), text.size()) == std::ssize(text);
  }

  // Returns whether all is on the disk.
  bool sync() {
    if (!unsynced.exchange(false)) return true;
    const bool replies_done =
        unrecorded > 0 ? fdatasync(replies.get()) == 0 : ftruncate(replies.get(), 0) == 0;
    return fdatasync(log.get()) == 0 && replies_done;
  }
};

void Journal::open(const std::string& outbox_id) {
  JournalFolder folder(state_dir_, outbox_id);
  std::unique_lock lock(mutex_);
  const bool usable = folder_ && folder_->path() == folder.path() && problem_.empty() && !segments_.empty() &&
                      access((segments_.back()->name + kRepliesSuffix).c_str(), W_OK) == 0;
  if (usable) return;
  problem_ = "it isn't open";
  lock.unlock();
  // Another outbox's segments stay unsettled, for whoever serves that one next.
  if (folder_ && folder_->path() != folder.path()) segments_.clear();
  folder_ = std::move(folder);
  start_segment();
  lock.lock();
  problem_.clear();
}

void Journal::start_segment() {
  auto segment = std::make_shared<Segment>();
  std::string unlocked;
  try {
    segment->name = folder_->prepare_segment();
    // Locked before it has its name, or another dispatcher could take it for abandoned.
    unlocked = segment->name + ".new";
    segment->replies = create_new(unlocked, O_APPEND);
    if (flock(segment->replies.get(), LOCK_EX) != 0 ||
        std::rename(unlocked.c_str(), (segment->name + kRepliesSuffix).c_str()) != 0) {
      os::throw_errno("lock", unlocked);
    }
    const std::string log = segment->name + kSegmentSuffix;
    segment->log = create_new(log);
    if (!segment->append(header_line(log))) os::throw_errno("write", log);
  } catch (const Error& error) {
    if (!unlocked.empty()) {
      unlink(unlocked.c_str());
      JournalFolder::settle(segment->name);
    }
    throw unusable_journal(error.what());
  }
  segments_.push_back(std::move(segment));
}

void Journal::note_requests(const std::vector<const store::PassRequest*>& requests) {
  if (requests.empty()) return;
  if (segments_.back()->bytes > kSegmentBytes) start_segment();
  const std::shared_ptr<Segment>& segment = segments_.back();
  std::string lines;
  std::vector<std::size_t> ends;
  ends.reserve(requests.size());
  for (const store::PassRequest* request : requests) ends.push_back(lines.append(ask_line(*request)).size());
  const std::optional<std::size_t> start = segment->append(lines);
  succeeded(*segment, start.has_value());
  throw_if_broken();

  const std::lock_guard lock(mutex_);
  for (std::size_t n = 0; n < requests.size(); ++n) {
    tickets_[requests[n]->ticket] = {segment, start.value_or(0) + ends[n]};
  }
  segment->unrecorded += requests.size();
}

bool Journal::note_leaving(const std::string& ticket) {
  const auto [segment, ask_end] = place_of(ticket);
  return segment && succeeded(*segment, segment->overwrite(ask_end - kGoingTail.size(), kGoingTail) &&
                                            segment->append(go_line(ticket)));
}

// Each line has the fact, so each is written whatever became of the other.
void Journal::note_outcome(const store::Report& report) {
  const auto segment = place_of(report.ticket).segment;
  if (!segment) return;
  succeeded(*segment, segment->append_reply(reply_line(report)));
  succeeded(*segment, segment->append(end_line(report)).has_value());
}

void Journal::note_refusal(const std::string& ticket) {
  if (const auto segment = place_of(ticket).segment) {
    succeeded(*segment, segment->append(refusal_line(ticket)).has_value());
  }
  forget(ticket);
}

void Journal::forget(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto entry = tickets_.extract(ticket);
  if (!entry) return;
  --entry.mapped().segment->unrecorded;
  entry.mapped().segment->unsynced = true;
}

void Journal::mark(std::int64_t beat) {
  throw_if_broken();
  try {
    folder_->write_mark({beat, cluster_identity_});
  } catch (const Error& error) {
    throw unusable_journal(error.what());
  }
  flush();
  // The mark now lies past all their passes, so losing any of those would show.
  std::erase_if(segments_, [current = segments_.back()](const auto& segment) {
    if (segment == current || segment->unrecorded > 0) return false;
    JournalFolder::settle(segment->name);
    return true;
  });
}

bool Journal::flush() {
  for (const auto& segment : segments_) {
    if (!segment->sync()) ever_broken_ = true;
  }
  return !ever_broken_;
}

Journal::Place Journal::place_of(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = tickets_.find(ticket);
  return found == tickets_.end() ? Place() : found->second;
}

// After each write. One that failed stops the sending.
bool Journal::succeeded(Segment& segment, bool written) {
  segment.unsynced = true;
  if (written) return true;
  const std::string cause = std::generic_category().message(errno);
  const std::lock_guard lock(mutex_);
  problem_ = fmt::format("cannot write {}: {}", segment.name, cause);
  ever_broken_ = true;
  return false;
}

void Journal::throw_if_broken() {
  const std::lock_guard lock(mutex_);
  if (!problem_.empty()) throw unusable_journal(problem_);
}

}  // namespace outbox::engine
