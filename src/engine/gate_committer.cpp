#include "engine/gate_committer.h"

#include <algorithm>

#include "engine/probes.h"
#include "os/log.h"

namespace outbox::engine {
namespace {

// A receiver's words may quote the payload, so they go only to the database.
void log_report(const store::Report& report) {
  const store::Snapshot& action = report.action;
  const std::string subject =
      fmt::format("{} to {}, {}", action.key, action.destination,
                  report.attempted ? fmt::format("attempt {}", action.attempts + 1) : "without a call");
  if (report.denial) log_denial(action.destination, *report.denial);
  switch (report.step.next) {
    case Next::sent:
      if (report.outcome.unfinished) {
        return log::warning("unfinished: {}; see `outbox show`, then `outbox resolve`", subject);
      }
      return log::info("sent: {}", subject);
    case Next::retrying:
      return log::info("retrying in {}: {} ({})", format_duration(report.step.delay), subject,
                       name_of(report.outcome.fact));
    case Next::failed:
      return log::warning("failed: {}; `outbox show` has the reason", subject);
    case Next::needs_approval:
      return log::warning("needs approval: {}; {}", subject,
                          report.attempted ? "its calls keep being refused" : "only_if answered no");
    case Next::in_doubt:
      return log::warning("in doubt: {} may have arrived; see `outbox show`, then `outbox resolve`", subject);
  }
}

}  // namespace

void GateCommitter::collect() {
  std::vector<Finished> taken = gate_queue_.take_finished();
  pending_.insert(pending_.end(), std::move_iterator(taken.begin()), std::move_iterator(taken.end()));
}

void GateCommitter::add(store::Report report) {
  // No scheduler has it in hand, so it names none.
  const auto id = report.action.id;
  pending_.push_back({.id = id, .report = std::move(report)});
}

std::size_t GateCommitter::in_flight() const {
  return tickets_.size() - std::count_if(pending_.begin(), pending_.end(), [&](const Finished& finished) {
           return finished.report && accounts_for(finished.report->ticket);
         });
}

CommitResult GateCommitter::commit_pending(store::Connection& connection,
                                           std::optional<store::LeaderLease> lease) {
  // In this order, a thread's next pass never commits before its last report, so a crash leaves no more
  // in doubt than one call a thread.
  const std::shared_ptr<GateBatch> batch = gate_queue_.take_batch();
  collect();
  const store::CommittedBatch answer = commit(connection, lease, *batch);

  const log::Batch lines;
  CommitResult result{.active = answer.active, .woke = answer.woke};
  result.done.reserve(pending_.size());
  for (Finished& finished : std::exchange(pending_, {})) {
    if (finished.report && answer.locked.contains(finished.id) && !finished.report->ticket.empty()) {
      pending_.push_back(std::move(finished));
      continue;
    }
    if (finished.report && answer.locked.contains(finished.id)) finished.report.reset();  // as if refused
    if (finished.report) {
      tickets_.erase(finished.report->ticket);
      journal_.forget(finished.report->ticket);
      log_report(*finished.report);
    }
    result.done.push_back(std::move(finished));
  }
  return result;
}

store::CommittedBatch GateCommitter::commit(store::Connection& connection,
                                            std::optional<store::LeaderLease> lease, GateBatch& batch) {
  std::vector<const store::Report*> reports;
  for (const Finished& finished : pending_) {
    if (finished.report) reports.push_back(&*finished.report);
  }
  std::vector<const store::PassRequest*> requests;
  requests.reserve(batch.requests.size());
  for (const GateRequest& request : batch.requests) requests.push_back(&request.request);
  if (reports.empty() && requests.empty()) return {.active = true};

  const auto tell = [&](GateRequest& request, Verdict verdict) {
    if (verdict == Verdict::refused) {
      journal_.note_refusal(request.request.ticket);
    } else {
      tickets_.insert(request.request.ticket);
    }
    request.verdict = verdict;
  };
  store::CommittedBatch answer;
  try {
    journal_.note_requests(requests);
    answer = store::commit_batch(connection, lease, reports, requests);
  } catch (...) {
    for (GateRequest& request : batch.requests) tell(request, Verdict::unconfirmed);
    batch.over.set_value();
    throw;
  }
  for (GateRequest& request : batch.requests) {
    tell(request, answer.passed.contains(request.request.action.id) ? Verdict::passed : Verdict::refused);
  }
  batch.over.set_value();
  return answer;
}

}  // namespace outbox::engine
