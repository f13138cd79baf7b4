// The active dispatcher's job of chaining the log, for one epoch. It runs on the database thread.
//
// It keeps these true:
// - Its head is one that it computed from the head before. It takes one from the database only when it has
//   none or its own is lost, and then says so in its own log and in the database's.
// - The head in the state folder is never ahead of what is durably committed.
// - A head that the chain turns out to lack is in the state folder before another takes its place.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "engine/chain_folder.h"
#include "os/clock.h"
#include "store/chain.h"

namespace outbox::engine {

class Chainer {
 public:
  Chainer(store::Connection& connection, std::int64_t epoch, const std::string& state_dir)
      : connection_(connection), epoch_(epoch), folder_(state_dir) {}
  Chainer(const Chainer&) = delete;
  Chainer& operator=(const Chainer&) = delete;
  ~Chainer() { log_head(); }

  // Does one bounded batch, and returns whether more is waiting. After an Error it can be called again.
  bool advance();

 private:
  void start(const store::ChainState& state);
  void follow(const chain::Head& latest);
  bool append(const std::string& ids);
  void publish_lost_heads();
  void log_head();

  store::Connection& connection_;
  std::int64_t epoch_;
  ChainFolder folder_;
  // Names the file that the head was read from. The owner can change the database's id, and must not thereby
  // choose which head is overwritten.
  std::optional<std::string> outbox_id_;
  chain::Head head_;
  chain::Head saved_;
  chain::Head logged_;
  os::Instant next_log_;
  std::set<chain::Head> published_accepted_;
};

}  // namespace outbox::engine
