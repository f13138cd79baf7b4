// What a dispatcher runs with, and how a new one reaches it from the thread that read it.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/destination.h"
#include "core/notify.h"

namespace outbox::engine {

struct Setup {
  std::string database_url;
  std::string state_dir;
  bool trust_failover = false;
  std::vector<Destination> destinations;
  std::optional<Notify> notify;
  Json settings = Json::object();  // published with the destinations
};

class ReloadChannel {
 public:
  explicit ReloadChannel(const Setup& first)
      : state_dir_(first.state_dir), database_url_(first.database_url) {}

  // For one reading thread at a time. Tries `next` on a connection of its own, calls `wake`, and waits for
  // the database thread's answer. Throws Error if either finds fault with it.
  void offer(Setup next, const std::function<void()>& wake);

  // For the database thread. An offer stays, unchanged, until it is accepted or refused.
  const Setup* offered();
  void accept() { answer(std::nullopt); }
  void refuse(std::string reason) { answer(std::move(reason)); }
  // Which outbox a new URL must lead to.
  void note_outbox(const std::string& id);
  bool has_noted_another(const std::string& id);

 private:
  void try_out(const Setup& next);
  void answer(std::optional<std::string> refusal);

  const std::string state_dir_;
  std::string database_url_;  // the reading thread's

  std::mutex mutex_;  // guards the rest
  std::string outbox_id_;
  std::optional<Setup> offer_;
  std::promise<std::optional<std::string>> refusal_;
};

}  // namespace outbox::engine
