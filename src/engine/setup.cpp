#include "engine/setup.h"

#include <fmt/core.h>

#include <filesystem>

#include "store/dispatch.h"
#include "store/maintenance.h"
#include "store/migrate.h"
#include "store/pooler.h"
#include "store/restore.h"

namespace outbox::engine {

void ReloadChannel::offer(Setup next, const std::function<void()>& wake) {
  std::error_code absent;
  if (next.state_dir != state_dir_ && !std::filesystem::equivalent(next.state_dir, state_dir_, absent)) {
    throw Error(
        Failure::bad_input,
        fmt::format("state_dir can't change from {} to {} while running: stop, move the folder, and start",
                    state_dir_, next.state_dir));
  }
  const std::string url = next.database_url;
  try {
    if (url != database_url_ || next.notify) try_out(next);
  } catch (const store::ConnectionError&) {
    if (url != database_url_) throw;  // an outage is no fault of the config's
  }

  std::unique_lock lock(mutex_);
  offer_ = std::move(next);
  refusal_ = {};
  auto refusal = refusal_.get_future();
  lock.unlock();
  wake();
  if (const auto reason = refusal.get()) throw Error(Failure::failed, *reason);
  database_url_ = url;
}

void ReloadChannel::try_out(const Setup& next) {
  store::Connection connection(next.database_url);
  connection.configure();
  store::require_current_schema(connection);
  store::refuse_pooler(connection, next.database_url);
  store::prepare_for_dispatch(connection);
  if (next.notify) store::check_digest(connection, *next.notify);
  // The outcomes of calls in flight belong to the outbox that passed them.
  if (has_noted_another(store::identify(connection).outbox_id)) {
    throw Error(Failure::bad_input, "the database's URL leads to another outbox: that takes a restart");
  }
}

const Setup* ReloadChannel::offered() {
  const std::lock_guard lock(mutex_);
  return offer_ ? &*offer_ : nullptr;
}

void ReloadChannel::answer(std::optional<std::string> refusal) {
  const std::lock_guard lock(mutex_);
  offer_.reset();
  refusal_.set_value(std::move(refusal));
}

bool ReloadChannel::has_noted_another(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return !outbox_id_.empty() && id != outbox_id_;
}

void ReloadChannel::note_outbox(const std::string& id) {
  const std::lock_guard lock(mutex_);
  outbox_id_ = id;
}

}  // namespace outbox::engine
