// The dispatcher's own record of its calls, outside the database. It tells a successor which passes never
// left and which replies came, and it shows up a database that went back in time. No call leaves that
// isn't in it.
//
// Lines reach the kernel at once, which is enough for a crash of the process, and the disk with each
// heartbeat. After a power cut, the database alone still prevents a repeat.
//
// `mutex_` guards the tickets, and each segment has a mutex for the end of its log. They are never held
// together.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/journal_folder.h"
#include "store/dispatch.h"

namespace outbox::engine {

class Journal {
 public:
  explicit Journal(std::string state_dir) : state_dir_(std::move(state_dir)) {}

  // For the database thread. These throw Error if the journal can't be written, or couldn't be since open().
  void open(const std::string& outbox_id);
  void note_requests(const std::vector<const store::PassRequest*>& requests);
  // After a heartbeat: also drops the replies that the database has.
  void mark(std::int64_t beat);
  void set_cluster_identity(std::string cluster_identity) { cluster_identity_ = std::move(cluster_identity); }

  void note_refusal(const std::string& ticket);
  // The database has that pass's outcome.
  void forget(const std::string& ticket);
  // Before the process ends. Returns whether every line is on the disk.
  bool flush();
  const JournalFolder& folder() const { return *folder_; }

  // For any thread. False: it couldn't be written, so the call must not leave.
  bool note_leaving(const std::string& ticket);
  void note_outcome(const store::Report& report);

 private:
  struct Segment;
  struct Place {
    std::shared_ptr<Segment> segment;  // null for a ticket that isn't here
    std::size_t ask_end = 0;           // the offset past its "ask" line
  };

  void start_segment();
  Place place_of(const std::string& ticket);
  bool succeeded(Segment& segment, bool written);
  void throw_if_broken();

  std::string state_dir_;
  std::string cluster_identity_;
  std::optional<JournalFolder> folder_;
  std::vector<std::shared_ptr<Segment>> segments_;  // unsettled; the last takes new passes

  std::mutex mutex_;  // guards the two below
  std::unordered_map<std::string, Place> tickets_;
  std::string problem_;
  std::atomic<bool> ever_broken_ = false;
};

}  // namespace outbox::engine
