#include "mcp/client/kept_session.h"

#include <utility>

namespace outbox::mcp_client {

KeptSession::Ready KeptSession::checked(Deadline deadline) {
  for (bool first = true;; first = false) {
    const std::shared_ptr<Session> session = acquire(deadline);
    const bool has_worked = session->known_tools() != nullptr;
    try {
      return {session, session->list_tools(deadline)};
    } catch (const Unavailable& error) {
      if (error.outcome().retry_after) throw;
      retire(session);
      transport_.forget_secrets();
      // A server that died or forgot us while it was idle is no outage.
      if (!first || !has_worked || deadline_after(0ms) >= deadline) throw;
    }
  }
}

KeptSession::Ready KeptSession::unchecked(Deadline deadline) {
  Ready ready{acquire(deadline)};
  ready.tools = ready.session->known_tools();
  if (ready.tools) return ready;
  ready = {};
  return checked(deadline);
}

void KeptSession::retire(const std::shared_ptr<Session>& session) {
  const std::lock_guard lock(mutex_);
  if (session_ == session) session_.reset();  // the caller's copy keeps it from ending under the lock
}

std::shared_ptr<Session> KeptSession::acquire(Deadline deadline) {
  std::string fingerprint = transport_.fingerprint();
  std::unique_lock lock(mutex_);
  if (!opened_.wait_until(lock, deadline, [&] { return !opening_; })) {
    throw Unavailable("the MCP handshake failed", "timed out");
  }
  if (session_ && fingerprint_ == fingerprint) return session_;
  std::shared_ptr<Session> session = std::exchange(session_, nullptr);
  opening_ = true;
  lock.unlock();

  session.reset();
  std::exception_ptr failure;
  try {
    session = std::make_shared<Session>(transport_.connect(), deadline);
  } catch (const std::exception&) {
    failure = std::current_exception();
    transport_.forget_secrets();
  }

  lock.lock();
  session_ = session;
  fingerprint_ = std::move(fingerprint);
  opening_ = false;
  opened_.notify_all();
  if (failure) std::rethrow_exception(failure);
  return session;
}

}  // namespace outbox::mcp_client
