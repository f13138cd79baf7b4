#include "engine/recovery.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "engine/chance.h"
#include "os/log.h"

namespace outbox::engine {
namespace {

// A database forgets the latest commits first, so the end of each segment is enough to tell.
constexpr std::size_t kCallsToTell = 50;
constexpr std::size_t kWriteBackBatch = 500;

// Those that had an effect, or may have had.
std::vector<store::JournalCall> effective_calls(const SegmentContent& content) {
  std::vector<store::JournalCall> calls;
  for (const JournalEntry& entry : content.entries) {
    const Fact fact = entry.outcome ? entry.outcome->fact : Fact::unknown;
    if (!entry.left || (fact != Fact::delivered && fact != Fact::unknown)) continue;
    store::JournalCall& call = calls.emplace_back(entry.call);
    call.delivered = fact == Fact::delivered;
    if (call.delivered) call.result = entry.outcome->result;
  }
  return calls;
}

}  // namespace

void Recovery::run(std::optional<store::Tenure> tenure) {
  const store::Identity identity = store::identify(connection_);
  for (const std::string& name : journal_.folder().unsettled()) {
    // In this order: only a writer that was already dead can have added nothing since.
    const bool abandoned = JournalFolder::is_abandoned(name);
    unsettled_.push_back({name, abandoned, read_segment(name)});
    pulse_.beat();
  }

  // The database stays "restoring" until the quarantine ends, so a crash before that leads back here.
  if (went_back_in_time(identity)) write_back_history();
  for (bool first = true; const auto reason = store::quarantine(connection_); first = false) {
    if (first) log::error("sending is paused. {}", *reason);
    pulse_.beat();
  }

  report_orphans(tenure ? std::optional(tenure->epoch) : std::nullopt);
  hand_back(clerk_.exchange(connection_, std::nullopt), lanes_);
  if (!tenure) return;
  journal_.set_whereabouts(identity.whereabouts);
  journal_.mark(tenure->beat);
  if (clerk_.has_reports()) return;
  for (const Unsettled& segment : unsettled_) {
    if (segment.abandoned) JournalFolder::settle(segment.name);
  }
}

bool Recovery::went_back_in_time(const store::Identity& identity) {
  const Mark mark = journal_.folder().read_mark();
  if (!mark.whereabouts.empty() && mark.whereabouts != identity.whereabouts) return true;
  if (identity.restoring) return true;
  return std::any_of(unsettled_.begin(), unsettled_.end(), [&](const Unsettled& segment) {
    const auto calls = effective_calls(segment.content);
    return !calls.empty() &&
           store::has_forgotten(connection_, std::span(calls).last(std::min(calls.size(), kCallsToTell)));
  });
}

void Recovery::write_back_history() {
  for (const std::string& name : journal_.folder().segments()) {
    const auto calls = effective_calls(read_segment(name));
    for (std::size_t done = 0; done < calls.size(); done += kWriteBackBatch) {
      pulse_.beat();
      store::write_back(connection_,
                        std::span(calls).subspan(done, std::min(kWriteBackBatch, calls.size() - done)));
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

  for (store::Orphan& orphan : store::read_orphans(connection_, epoch, tickets)) {
    if (clerk_.accounts_for(orphan.ticket)) continue;
    const auto [segment, entry] = by_ticket[orphan.ticket];
    const bool unused = entry != nullptr && !entry->left && segment->abandoned && segment->content.whole;
    std::optional<Outcome> known = entry != nullptr ? entry->outcome : std::nullopt;
    if (known || unused || !orphan.presumed) report(std::move(orphan), std::move(known), unused);
  }
}

void Recovery::report(store::Orphan orphan, std::optional<Outcome> known, bool unused) {
  static const Destination unconfigured;
  const auto lane = lanes_.find(orphan.action.destination);
  const Destination& destination = lane != lanes_.end() ? lane->second.destination() : unconfigured;
  store::Report report{.action = std::move(orphan.action), .ticket = std::move(orphan.ticket)};
  if (unused) {
    report.outcome = {.fact = Fact::try_later, .error = "Nothing was sent: the dispatcher stopped first."};
    report.step = step_after_unused_pass(report.action.history);
  } else {
    report.presumed = !known;
    report.outcome = std::move(known).value_or(
        Outcome{.fact = Fact::unknown, .error = "The dispatcher stopped before it recorded a reply."});
    report.step = next_step(report.outcome, report.action.history, destination, chance());
  }
  clerk_.add(std::move(report));
}

}  // namespace outbox::engine
