// How an `outbox` that a drill's job has started finds the copy, whatever its environment and arguments say.
// An MCP host gives its servers an environment of its own, which may well name production.
//
// The drill marks its process with a name, and holds the copy's URL in an open file. Each `outbox` looks for
// that name among its ancestors in /proc.
#pragma once

#include <optional>
#include <string>

#include "os/descriptor.h"

namespace outbox::drill {

// Leads this process's descendants to the copy. Make and use it on the main thread.
class Descendants {
 public:
  explicit Descendants(const std::string& database_url);

  // Orphans become this process's children, so that they keep it as an ancestor. Call this now and then.
  static void reap_orphans();

 private:
  os::Descriptor file_;
};

// The drill that this process descends from, if any. Make it as the process starts: one that outlives its
// drill finds no such ancestor later, and must not turn to production then.
class Ancestor {
 public:
  Ancestor();

  // Under a drill, the database to use: `named` if that is a login on the copy, and otherwise the job's.
  // Throws Error if the drill is another user's.
  std::optional<std::string> database(const std::optional<std::string>& named) const;

 private:
  std::optional<std::string> url_;  // empty if there is a drill, but its file can't be had
};

}  // namespace outbox::drill
