// One outbox's journal folder, which several dispatchers may share: its segments and its mark. Failures are
// Errors that name the path.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace outbox::engine {

// How far the database had come, as far as a dispatcher here saw it confirmed.
struct Mark {
  std::int64_t beat = 0;
  std::string cluster_identity;  // empty if there is no mark
};

class JournalFolder {
 public:
  JournalFolder(const std::string& state_dir, const std::string& outbox_id);
  const std::string& path() const { return path_; }

  // Paths without their suffix, oldest first.
  std::vector<std::string> segments() const;
  // Those whose outcomes may not all be in the database.
  std::vector<std::string> unsettled() const;
  static bool is_abandoned(const std::string& segment);
  // Drops its replies, and keeps the rest as history.
  static void settle(const std::string& segment);

  // Makes the folder if need be, drops the oldest history past its bound, and names a new segment.
  std::string prepare_segment() const;

  Mark read_mark() const;
  void write_mark(const Mark& mark) const;

 private:
  std::vector<std::string> names_with(const std::string& suffix) const;

  std::string path_;
};

}  // namespace outbox::engine
