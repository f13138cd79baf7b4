// A person who looks at an action, and later acts on what they saw. For one thread.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "cluster.h"

namespace outbox::faults {

// What a reviewer was shown of an action.
struct View {
  int action = 0;
  std::string state;
  std::string etag;
};

// Shared by all reviewers.
struct VerbCounts {
  std::atomic<int> accepted = 0;
  std::atomic<int> refused = 0;
};

class Reviewer {
 public:
  Reviewer(const Cluster& cluster, const std::string& login, VerbCounts& counts)
      : session_(cluster, login), counts_(counts) {}

  View look(int action);

  // Calls a verb with the view's etag, or with none if that is empty. `argument` is the one after the key, if
  // the verb needs it. Returns what the receipt shows, or nothing if the view or the state is refused.
  std::optional<View> act(const std::string& verb, const View& view, const std::string& argument = "");

 private:
  Session session_;
  VerbCounts& counts_;
};

}  // namespace outbox::faults
