#include "people.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "receivers.h"
#include "support/eventually.h"

namespace outbox::faults {
namespace {

constexpr int kEnqueueBatch = 20;
// By then, a call that passed the lost primary's gate has arrived or never will.
constexpr Duration kLongestCall = 6s + kCallTimeout + 1s;
// Writing back the journal of the long run, on a busy machine.
constexpr Duration kLongestRecovery = 3min;
constexpr const char* kIsRestored = R"(flags @> '[{"code": "restored"}]')";

}  // namespace

People::People(const Plan& plan, const Cluster& cluster, Ledger& ledger)
    : plan_(plan), cluster_(cluster), ledger_(ledger), reviewer_(cluster, "reviewer") {
  for (const auto work : {&People::enqueue_all, &People::enqueue_again, &People::review_all}) {
    threads_.push_back(std::async(std::launch::async, work, this));
  }
}

People::~People() {
  leaving_ = true;
}

void People::check() {
  for (auto& thread : threads_) {
    if (thread.valid() && thread.wait_for(0s) == std::future_status::ready) thread.get();
  }
}

void People::finish() {
  allow(plan_.actions);
  for (auto& thread : threads_) {
    if (thread.valid()) thread.get();
  }
}

bool People::wait_until(const std::function<bool()>& condition) const {
  while (!leaving_ && !condition()) std::this_thread::sleep_for(5ms);
  return !leaving_;
}

void People::enqueue(Session& agent, const std::vector<int>& actions) {
  Json rows = Json::array();
  for (const int action : actions) {
    const Route route = plan_.route_of(action);
    rows.push_back(Json::object({{"key", key_of(action)},
                                 {"destination", name_of(route)},
                                 {"payload", payload_of(route, action, 1)}}));
    if (route == Route::dependant) rows.items().back().set("after_keys", Json::array({key_of(action - 1)}));
    ledger_.stamp(action, &Entry::enqueued_at);
  }
  agent.query(R"(SELECT count(outbox.enqueue(key, destination, payload, after_keys => after_keys))
                 FROM jsonb_to_recordset($1) AS r (key text, destination text, payload jsonb, after_keys text[]))",
              {rows.dump()});
}

void People::enqueue_all() {
  Session agent(cluster_, "agent");
  while (enqueued_ < plan_.actions && wait_until([&] { return enqueued_ < allowed_; })) {
    std::vector<int> batch(std::min(kEnqueueBatch, allowed_ - enqueued_));
    std::iota(batch.begin(), batch.end(), enqueued_.load());
    enqueue(agent, batch);
    enqueued_ += static_cast<int>(batch.size());
  }
}

// Some race the first enqueue, and the others come at any later stage.
void People::enqueue_again() {
  Session agent(cluster_, "agent");
  for (int turn = 0; turn < plan_.actions && wait_until([&] { return turn < allowed_; }); turn += 20) {
    const int action = std::max(0, turn - plan_.roll(2, "race", turn) * plan_.roll(1000, "again", turn));
    // A dependant's parent may not be there yet.
    enqueue(agent, {plan_.route_of(action) == Route::dependant ? action - 1 : action});
    ++duplicates_;
  }
}

void People::review_all() {
  for (int action = 0; action < plan_.actions && wait_until([&] { return action < enqueued_; }); ++action) {
    const int choice = plan_.roll(100, "review", action);
    const Route route = plan_.route_of(action);
    // A receiver that acts and then refuses makes a cancel or an edit come too late without anyone's knowing.
    if (choice >= (route == Route::guarded ? 70 : 5) || breaks_assumption(route)) continue;
    std::this_thread::sleep_until(ledger_.read(action).enqueued_at.value_or(WallClock::now()) +
                                  plan_.hold * (80 + plan_.roll(120, "delay", action)) / 100);
    const std::lock_guard lock(reviewer_mutex_);
    const bool in_time = choice < 2 ? cancel(action) : choice < 4 ? edit(action) : approve(action);
    ++(in_time ? verbs_in_time_ : verbs_too_late_);
  }
}

bool People::cancel(int action) {
  if (!reviewer_.attempt("SELECT outbox.cancel($1)", {key_of(action)})) return false;
  ledger_.update(action, [](Entry& entry) { entry.cancelled = true; });
  return true;
}

bool People::edit(int action) {
  const std::string payload = payload_of(plan_.route_of(action), action, 2).dump();
  if (!reviewer_.attempt("SELECT outbox.edit($1, $2)", {key_of(action), payload})) return false;
  ledger_.update(action, [](Entry& entry) { entry.edited = true; });
  return true;
}

bool People::approve(int action) {
  ledger_.stamp(action, &Entry::approval_asked_at);
  if (!reviewer_.attempt("SELECT outbox.approve($1)", {key_of(action)})) return false;
  ledger_.update(action, [](Entry& entry) { entry.approved = true; });
  return true;
}

void People::note_doubts() {
  const std::lock_guard lock(reviewer_mutex_);
  for (const auto& row : reviewer_.query("SELECT key FROM outbox.actions WHERE state = 'in_doubt'")) {
    ledger_.update(action_of(row[0].value_or("")), [](Entry& entry) {
      entry.doubted = true;
      entry.missing_when_doubted = entry.effects.empty() && !entry.reply_spoilt();
    });
  }
}

void People::finish_payments() {
  const std::lock_guard lock(reviewer_mutex_);
  for (
      const auto& row : reviewer_.query(
          R"(SELECT key, etag FROM outbox.actions WHERE state = 'sent' AND flags @> '[{"code": "unfinished"}]')")) {
    const int action = action_of(row[0].value_or(""));
    ledger_.update(action, [](Entry& entry) { entry.shown_unfinished = true; });
    if (plan_.roll(2, "finish", action) == 0) continue;
    ledger_.stamp(action, &Entry::declared_sent_at);
    reviewer_.query("SELECT outbox.resolve($1, 'sent', etag => $2)", row);
  }
}

void People::see_through(const std::function<void()>& fail_over) {
  note_doubts();
  const std::lock_guard lock(reviewer_mutex_);
  fail_over();
  const auto calls_ended = WallClock::now() + kLongestCall;
  Session admin(cluster_, "postgres");
  const auto all_are_flagged = [&] {
    return reviewer_.text("SELECT outbox.status() #>> '{paused, 0, reason}'").starts_with("The database may");
  };
  if (!test::eventually(all_are_flagged, kLongestRecovery))
    throw std::runtime_error("no pause asked for a person after the promotion");
  std::this_thread::sleep_until(calls_ended);

  // The agent doesn't look at the receivers: only the journal keeps it from sending a lost action again.
  Session agent(cluster_, "agent");
  for (const auto& row : admin.query(R"(SELECT n FROM generate_series(0, $1::integer - 1) n
           WHERE NOT EXISTS (SELECT FROM outbox_private.full_action WHERE key = 'act-' || n) ORDER BY n)",
                                     {std::to_string(enqueued_)})) {
    enqueue(agent, {std::stoi(row[0].value_or(""))});
    ++forgotten_;
  }
  // The scenes' actions were at rest before the replica was made, and stay as they are.
  const std::string list = std::string("SELECT key, ") + kIsRestored +
                           " FROM outbox.actions WHERE destination NOT LIKE 'reviewed%' AND ";
  for (const auto& row : reviewer_.query(list + "state = 'in_doubt' AND " + kIsRestored)) {
    settle_restored(action_of(row[0].value_or("")));
  }
  for (const auto& row : reviewer_.query(list + "state IN ('held', 'needs_approval', 'retrying')")) {
    decide_again(action_of(row[0].value_or("")), row[1] == "t");
  }
  reviewer_.query("SELECT outbox.resume()");
}

void People::settle_restored(int action) {
  ++restored_;
  const std::string key = key_of(action);
  bool arrived = false;
  const bool resolved = test::eventually([&] {
    const std::string etag = reviewer_.text("SELECT etag FROM outbox.actions WHERE key = $1", {key});
    arrived = !ledger_.read(action).effects.empty();
    if (arrived) ledger_.stamp(action, &Entry::declared_sent_at);
    return reviewer_.attempt("SELECT outbox.resolve($1, $2, etag => $3)",
                             {key, arrived ? "sent" : "not_sent", etag});
  });
  if (!resolved) throw std::runtime_error(key + " can't be resolved");
  if (arrived) return;
  // A key that the journal wrote back has no payload to send.
  if (reviewer_.text("SELECT payload IS NULL FROM outbox.actions WHERE key = $1", {key}) == "t") {
    reviewer_.query("SELECT outbox.cancel($1)", {key});
    ledger_.update(action, [](Entry& entry) { entry.cancelled = true; });
  } else {
    reviewer_.query("SELECT outbox.requeue($1)", {key});
  }
}

void People::decide_again(int action, bool restored) {
  const Entry entry = ledger_.read(action);
  if (restored) ++restored_;
  if (restored && !entry.effects.empty()) {
    reviewer_.query("SELECT outbox.cancel($1, 'It had arrived')", {key_of(action)});
    ledger_.update(action, [](Entry& changed) { changed.struck_off = true; });
  } else if (entry.cancelled) {
    cancel(action);
  } else {
    if (entry.edited) edit(action);
    if (plan_.route_of(action) == Route::guarded ? entry.approved : restored) approve(action);
  }
}

}  // namespace outbox::faults
