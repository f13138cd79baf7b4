#include "engine/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>

#include "engine/journal_format.h"
#include "os/descriptor.h"

namespace outbox::engine {
namespace {

// Of both its files. A successor reads all that are unsettled before it sends.
constexpr std::size_t kSegmentBytes = std::size_t{2} << 20U;

os::Descriptor create_for_append(const std::string& path) {
  os::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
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
    segment->replies = create_for_append(unlocked);
    if (flock(segment->replies.get(), LOCK_EX) != 0 ||
        std::rename(unlocked.c_str(), (segment->name + kRepliesSuffix).c_str()) != 0) {
      os::throw_errno("lock", unlocked);
    }
    const std::string log = segment->name + kSegmentSuffix;
    segment->log = create_for_append(log);
    os::write_all(segment->log.get(), header_line(log), log);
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
  for (const store::PassRequest* request : requests) lines += ask_line(*request);
  append(*segment, lines);
  throw_if_broken();

  const std::lock_guard lock(mutex_);
  for (const store::PassRequest* request : requests) tickets_[request->ticket] = segment;
  segment->unrecorded += requests.size();
}

bool Journal::note_leaving(const std::string& ticket) {
  const auto segment = segment_of(ticket);
  return segment && append(*segment, go_line(ticket));
}

void Journal::note_outcome(const store::Report& report) {
  if (const auto segment = segment_of(report.ticket)) append(*segment, end_line(report), reply_line(report));
}

void Journal::forget(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto entry = tickets_.extract(ticket);
  if (!entry) return;
  --entry.mapped()->unrecorded;
  entry.mapped()->unsynced = true;
}

void Journal::mark(std::int64_t beat) {
  throw_if_broken();
  try {
    folder_->write_mark({beat, whereabouts_});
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

std::shared_ptr<Journal::Segment> Journal::segment_of(const std::string& ticket) {
  const std::lock_guard lock(mutex_);
  const auto found = tickets_.find(ticket);
  return found == tickets_.end() ? nullptr : found->second;
}

// One write for each text: after a short one, the rest could land behind another thread's line.
bool Journal::append(Segment& segment, const std::string& log_text, const std::string& reply_text) {
  const auto written = [](const os::Descriptor& file, const std::string& text) {
    errno = ENOSPC;
    return text.empty() || write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size());
  };
  segment.bytes += log_text.size() + reply_text.size();
  const bool complete = written(segment.replies, reply_text) && written(segment.log, log_text);
  segment.unsynced = true;
  if (complete) return true;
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
