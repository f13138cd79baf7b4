#include "engine/term.h"

#include <algorithm>
#include <utility>

#include "os/log.h"
#include "os/memory.h"
#include "store/stock.h"

namespace outbox::engine {
namespace {

// Surveys come quickly while they find work, and ever more slowly when they don't. Only once the gap is
// long enough to matter are agents asked to notify, which costs them a global lock.
constexpr Duration kShortestSurveyGap = 2ms;
constexpr Duration kRestingSurveyGap = 8ms;
constexpr Duration kLongestSurveyGap = 250ms;

constexpr Duration kStockGap = 1s;
constexpr Duration kStockGapWhenBehind = 50ms;
constexpr Duration kStockGapAfterError = 1min;

// Of payload text, read since free memory was last given back.
constexpr std::size_t kBytesWorthReleasing = std::size_t{4} << 20U;

}  // namespace

void hand_back(const Round& round, Lanes& lanes) {
  for (const Finished& finished : round.done) {
    if (const auto lane = lanes.find(finished.destination); lane != lanes.end())
      lane->second.finish(finished);
  }
}

bool Term::advance(bool take_new_work) {
  try {
    const ClockWatch::Standing standing = clock_.keep(connection_, tenure_);
    if (standing == ClockWatch::Standing::deposed) return false;
    if (standing == ClockWatch::Standing::ready) return work(take_new_work);
    hand_back(clerk_.exchange(connection_, std::nullopt), lanes_);  // records, and passes nothing
  } catch (const store::OffTime&) {
    clock_.suspect();
  }
  next_survey_ = {};
  return true;
}

bool Term::work(bool take_new_work) {
  const Round round = clerk_.exchange(connection_, tenure_);
  hand_back(round, lanes_);
  if (!round.active) return false;
  publish_health();
  for (const Finished& finished : round.done) {
    if (!finished.report || finished.report->step.next != Next::retrying) continue;
    next_survey_ = std::min(next_survey_, os::BootClock::now() + finished.report->step.delay);
  }

  if (connection_.take_notifications()) {
    stirred_ = true;
    const bool guessed = take_new_work && resting_ && read_latest_lane();
    next_survey_ = std::min(next_survey_, os::BootClock::now() + (guessed ? kShortestSurveyGap : 0ms));
  }
  if ((round.woke || os::BootClock::now() >= next_survey_) && !survey()) return false;
  // A lane that has learnt the size of its next payload can now borrow for it.
  if (take_new_work && read_due()) read_due();
  // One that came with the answer to a statement is already off the socket.
  if (connection_.take_notifications()) next_survey_ = {};
  return true;
}

Duration Term::patience() const {
  return std::chrono::ceil<Duration>(next_survey_ - os::BootClock::now());
}

bool Term::survey() {
  if (const bool rest = survey_gap_ >= kRestingSurveyGap; rest && !resting_)
    resting_ = store::rest(connection_, true);
  const std::int64_t last_beat = tenure_.beat;
  const store::Micros asked = store::uptime();
  const std::optional<store::Surveyed> found = store::survey(connection_, tenure_);
  if (!found) return false;
  clock_.confirm(asked);
  if (tenure_.beat != last_beat) journal_.mark(tenure_.beat);
  // One action after a long rest is no sign of more to come.
  const bool busy = std::exchange(stirred_, false) || found->busy;
  survey_gap_ = std::clamp(busy ? survey_gap_ / 8 : survey_gap_ * 2, kShortestSurveyGap, kLongestSurveyGap);
  if (resting_ && survey_gap_ == kShortestSurveyGap) resting_ = store::rest(connection_, false);
  next_survey_ = os::BootClock::now() + survey_gap_;
  if (os::BootClock::now() >= next_stock_) {
    take_stock();
    release_memory();
    for (const auto& [name, lane] : lanes_) {
      if (!lane.retired()) lookup_watch_.tend(connection_, lane.destination());
    }
  }
  for (auto& [name, lane] : lanes_) {
    if (!found->due || found->due->contains(name)) lane.look_again();
  }
  return true;
}

// Sending doesn't depend on this, so a refusal must not end the term.
void Term::take_stock() {
  Duration gap = kStockGapAfterError;
  try {
    gap = store::take_stock(connection_, tenure_.epoch, notify_, tenure_.clock) ? kStockGapWhenBehind
                                                                                : kStockGap;
  } catch (const store::SqlError& refusal) {
    log::error("digests and metrics are held up for a minute: {}", refusal.what());
  }
  next_stock_ = os::BootClock::now() + gap;
}

void Term::release_memory() {
  if (bytes_read_ < kBytesWorthReleasing) return;
  if (std::ranges::any_of(lanes_,
                          [](auto& lane) { return lane.second.claim().in_hand > kBytesWorthReleasing; }))
    return;
  os::release_free_memory();
  bytes_read_ = 0;
}

// What wakes an idle dispatcher is most often for the destination that had the last action, and needs no
// arming. Then its call needn't wait for a survey. Returns whether that was so.
bool Term::read_latest_lane() {
  const auto lane = lanes_.find(latest_lane_);
  if (lane == lanes_.end() || !lane->second.idle()) return false;
  lane->second.look_again();
  read_due();
  return !lane->second.idle();
}

// Returns whether a payload didn't fit.
bool Term::read_due() {
  std::vector<Claim> claims;
  claims.reserve(lanes_.size());
  for (auto& [name, lane] : lanes_) claims.push_back(lane.claim());
  const std::vector<std::size_t> rooms = share_bytes(claims);

  auto room = rooms.begin();
  std::vector<store::Want> wants;
  std::vector<store::ActionId> busy;
  for (auto& [name, lane] : lanes_) {
    auto want = lane.want(*room++);
    if (!want) continue;
    if (lane.has_rate()) {
      const store::Allowance allowance = store::read_allowance(connection_, *want, lane.in_hand());
      want->room = allowance.room;
      if (allowance.wait) {
        const Duration wait = std::max(*allowance.wait, kShortestSurveyGap);
        next_survey_ = std::min(next_survey_, os::BootClock::now() + wait);
      }
    }
    wants.push_back(std::move(*want));
    lane.list_busy(busy);
  }
  if (wants.empty()) return false;

  bool cut_short = false;
  std::map<std::string, std::vector<store::DueAction>> found;
  for (store::DueAction& due : store::read_due(connection_, wants, busy, tenure_.clock)) {
    cut_short |= due.payload.empty();
    bytes_read_ += due.payload.size();
    found[due.action.destination].push_back(std::move(due));
  }
  for (const store::Want& want : wants) {
    std::vector<store::DueAction>& due = found[want.destination];
    stirred_ |= !resting_ && !due.empty() && due.size() < want.actions;
    if (!due.empty()) latest_lane_ = want.destination;
    Lane& lane = lanes_.at(want.destination);
    add_test_case(lane.destination(), due);
    lane.start(want, std::move(due));
  }
  return cut_short;
}

// One for all those whose doubt a "no" could now end.
void Term::add_test_case(const Destination& destination, std::vector<store::DueAction>& due) {
  const auto needs_one = [&](const store::DueAction& one) {
    const History& history = one.action.history;
    return history.doubt && !history.lookup_wrong && has_settled(history, destination);
  };
  if (!destination.lookup || std::ranges::none_of(due, needs_one)) return;
  auto sent = store::latest_settled(connection_, destination);
  if (!sent) return;
  const auto shared = std::make_shared<const store::SentAction>(std::move(*sent));
  for (store::DueAction& one : due) one.test_case = shared;
}

void Term::publish_health() {
  for (const auto& [name, lane] : lanes_) {
    std::string& published = published_problems_[name];
    if (published == lane.problem()) continue;
    store::mark_destination(connection_, tenure_.epoch, name, lane.problem());
    published = lane.problem();
  }
}

}  // namespace outbox::engine
