#include "engine/clerk.h"

#include <algorithm>

#include "engine/questions.h"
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

void Clerk::collect() {
  for (Finished& finished : desk_.take_finished()) pending_.push_back(std::move(finished));
}

void Clerk::add(store::Report report) {
  // No lane has it in hand, so it names none.
  const auto id = report.action.id;
  pending_.push_back({.id = id, .report = std::move(report)});
}

std::size_t Clerk::in_flight() const {
  return tickets_.size() - std::count_if(pending_.begin(), pending_.end(), [&](const Finished& finished) {
           return finished.report && accounts_for(finished.report->ticket);
         });
}

Round Clerk::exchange(store::Connection& connection, std::optional<store::Tenure> tenure) {
  // In this order, a thread's next pass never commits before its last report, so a crash leaves no more
  // in doubt than one call a thread.
  const std::shared_ptr<Hearing> hearing = desk_.take_hearing();
  collect();
  const store::Exchanged answer = commit(connection, tenure, *hearing);

  const log::Batch lines;
  Round round{.active = answer.active, .woke = answer.woke};
  round.done.reserve(pending_.size());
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
    round.done.push_back(std::move(finished));
  }
  return round;
}

store::Exchanged Clerk::commit(store::Connection& connection, std::optional<store::Tenure> tenure,
                               Hearing& hearing) {
  std::vector<const store::Report*> reports;
  for (const Finished& finished : pending_) {
    if (finished.report) reports.push_back(&*finished.report);
  }
  std::vector<const store::PassRequest*> requests;
  requests.reserve(hearing.petitions.size());
  for (const Petition& petition : hearing.petitions) requests.push_back(&petition.request);
  if (reports.empty() && requests.empty()) return {.active = true};

  const auto tell = [&](Petition& petition, Verdict verdict) {
    if (verdict == Verdict::refused) {
      journal_.note_refusal(petition.request.ticket);
    } else {
      tickets_.insert(petition.request.ticket);
    }
    petition.verdict = verdict;
  };
  store::Exchanged answer;
  try {
    journal_.note_requests(requests);
    answer = store::exchange(connection, tenure, reports, requests);
  } catch (...) {
    for (Petition& petition : hearing.petitions) tell(petition, Verdict::unconfirmed);
    hearing.over.set_value();
    throw;
  }
  for (Petition& petition : hearing.petitions) {
    tell(petition, answer.passed.contains(petition.request.action.id) ? Verdict::passed : Verdict::refused);
  }
  hearing.over.set_value();
  return answer;
}

}  // namespace outbox::engine
