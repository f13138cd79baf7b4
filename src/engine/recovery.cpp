#include "engine/recovery.h"

#include <algorithm>
#include <span>

#include "engine/random.h"
#include "os/log.h"

namespace outbox::engine {
namespace {

// A database forgets the latest commits first, so the end of each segment is enough to tell.
constexpr std::size_t kCallsToTell = 50;
constexpr std::size_t kWriteBackBatch = 500;
// Of text in one write-back, past which long replies wait for the next.
constexpr std::size_t kWriteBackBytes = std::size_t{8} << 20U;
// How many of the newest segments are searched for a pass that no unsettled one has.
constexpr std::size_t kSegmentsToSearch = 4;

// Those that had an effect, or may have had. With `or_unproven`, also the passes that nothing shows to have
// been used, if nothing proves the opposite either: they are no sign of a restore, but after one they are in
// doubt.
std::vector<store::JournalCall> effective_calls(const SegmentContent& content, bool or_unproven) {
  std::vector<store::JournalCall> calls;
  for (const JournalEntry& entry : content.entries) {
    const Fact fact = entry.call.outcome.fact;
    const bool counts = entry.left || (or_unproven && entry.waits && !content.shows_unused(entry));
    if (counts && !entry.call.key.empty() && (fact == Fact::delivered || fact == Fact::unknown)) {
      calls.push_back(entry.call);
    }
  }
  return calls;
}

// The first of `calls` that fit in one statement.
std::span<const store::JournalCall> first_batch(std::span<const store::JournalCall> calls) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < std::min(kWriteBackBatch, calls.size()) && bytes < kWriteBackBytes;
       ++count) {
    bytes += calls[count].outcome.whole_result.text().size();
  }
  return calls.first(count);
}

}  // namespace

void Recovery::run(std::optional<store::LeaderLease> lease) {
  const store::Identity identity = store::identify(connection_);
  for (const std::string& name : journal_.folder().unsettled()) {
    // Test the lock before reading: what was read is complete only if the writer was already dead.
    const bool abandoned = JournalFolder::is_abandoned(name);
    unsettled_.push_back({name, abandoned, read_segment(name)});
    watchdog_.beat();
  }

  // The database stays "restoring" until the quarantine ends, so a crash before that leads back here.
  if (went_back_in_time(identity)) write_back_history();
  for (bool first = true; const auto reason = store::quarantine(connection_); first = false) {
    if (first) log::error("sending is paused. {}", *reason);
    watchdog_.beat();
  }

  report_orphans(lease ? std::optional(lease->epoch) : std::nullopt);
  notify_schedulers(committer_.commit_pending(connection_, std::nullopt), schedulers_);
  if (!lease) return;
  journal_.set_cluster_identity(identity.cluster_identity);
  journal_.mark(lease->beat);
  if (committer_.has_reports()) return;
  for (const Unsettled& segment : unsettled_) {
    if (segment.abandoned) JournalFolder::settle(segment.name);
  }
}

bool Recovery::went_back_in_time(const store::Identity& identity) {
  const Mark mark = journal_.folder().read_mark();
  if (!mark.cluster_identity.empty() && mark.cluster_identity != identity.cluster_identity) return true;
  if (identity.restoring) return true;
  return std::any_of(unsettled_.begin(), unsettled_.end(), [&](const Unsettled& segment) {
    const auto calls = effective_calls(segment.content, false);
    return !calls.empty() &&
           store::has_forgotten(connection_, std::span(calls).last(std::min(calls.size(), kCallsToTell)));
  });
}

void Recovery::write_back_history() {
  for (const std::string& name : journal_.folder().segments()) {
    const auto calls = effective_calls(read_segment(name), true);
    for (std::span left(calls); !left.empty();) {
      watchdog_.beat();
      const auto batch = first_batch(left);
      store::write_back(connection_, batch);
      left = left.subspan(batch.size());
    }
  }
}

void Recovery::report_orphans(std::optional<store::Epoch> epoch) {
  std::unordered_map<std::string, std::pair<const Unsettled*, const JournalEntry*>> by_ticket;
  std::vector<std::string> tickets;
  for (const Unsettled& segment : unsettled_) {
    for (const JournalEntry& entry : segment.content.entries) {
      by_ticket[entry.call.ticket] = {&segment, &entry};
      tickets.push_back(entry.call.ticket);
    }
  }

  std::vector<store::Orphan> orphans = store::read_orphans(connection_, epoch, tickets);
  std::erase_if(orphans, [&](const store::Orphan& orphan) { return committer_.accounts_for(orphan.ticket); });
  std::unordered_set<std::string> missing;
  for (const store::Orphan& orphan : orphans) {
    if (!by_ticket.contains(orphan.ticket)) missing.insert(orphan.ticket);
  }
  const auto in_history = outcomes_in_history(missing);

  for (store::Orphan& orphan : orphans) {
    const auto [segment, entry] = by_ticket[orphan.ticket];
    const bool unused = entry != nullptr && segment->abandoned && segment->content.shows_unused(*entry);
    std::optional<Outcome> known;
    if (entry != nullptr && entry->ended) known = entry->call.outcome;
    if (const auto found = in_history.find(orphan.ticket); found != in_history.end()) known = found->second;
    if (known || unused || !orphan.presumed) report(std::move(orphan), std::move(known), unused);
  }
}

// A segment that has lost its replies looks settled, but its log still has each fact.
std::unordered_map<std::string, Outcome> Recovery::outcomes_in_history(
    const std::unordered_set<std::string>& tickets) {
  std::unordered_map<std::string, Outcome> outcomes;
  if (tickets.empty()) return outcomes;
  std::vector<std::string> names = journal_.folder().segments();
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(unsettled_, name, &Unsettled::name) > 0;
  });
  for (const std::string& name : std::span(names).last(std::min(names.size(), kSegmentsToSearch))) {
    watchdog_.beat();
    const SegmentContent content = read_segment(name);
    for (const JournalEntry& entry : content.entries) {
      if (entry.ended && tickets.contains(entry.call.ticket))
        outcomes[entry.call.ticket] = entry.call.outcome;
    }
  }
  return outcomes;
}

void Recovery::report(store::Orphan orphan, std::optional<Outcome> known, bool unused) {
  static const Destination unconfigured;
  const auto scheduler = schedulers_.find(orphan.action.destination);
  const Destination& destination =
      scheduler != schedulers_.end() ? scheduler->second.destination() : unconfigured;
  store::Report report{.action = std::move(orphan.action), .ticket = std::move(orphan.ticket)};
  if (unused) {
    report.outcome = {.fact = Fact::try_later, .error = "Nothing was sent: the dispatcher stopped first."};
    report.step = step_after_unused_pass(report.action.history);
  } else {
    report.presumed = !known;
    report.outcome = std::move(known).value_or(
        Outcome{.fact = Fact::unknown, .error = "The dispatcher stopped before it recorded a reply."});
    report.step = next_step(report.outcome, report.action.history, destination, jitter());
  }
  committer_.add(std::move(report));
}

}  // namespace outbox::engine
