#include "engine/dispatcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/crypto.h"
#include "core/text.h"
#include "engine/recovery.h"
#include "os/log.h"
#include "store/maintenance.h"
#include "store/migrate.h"
#include "store/pooler.h"
#include "store/schema_faults.h"

namespace outbox::engine {
namespace {

constexpr Duration kStandbyGap = 250ms;
constexpr Duration kFirstReconnectGap = 50ms;
constexpr Duration kLongestReconnectGap = 2s;
constexpr Duration kInspectionGap = 10s;
// How long a stop waits for a database that is away, once no call is in flight.
constexpr Duration kStopPatience = 3s;

std::string own_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}/{}", host.data(), getpid(), to_hex(random_bytes(3)));
}

// Whether waiting can help. libpq gives no code for a refused connection, only the server's words.
bool is_passing(const Error& error) {
  if (const auto* refusal = dynamic_cast<const store::SqlError*>(&error)) {
    return !refusal->sqlstate().starts_with("42");
  }
  constexpr std::array kLasting{"authentication failed", "does not exist", "no password", "pg_hba.conf"};
  const std::string_view words = error.what();
  return dynamic_cast<const store::ConnectionError*>(&error) != nullptr &&
         std::none_of(kLasting.begin(), kLasting.end(),
                      [&](const char* sign) { return words.find(sign) != std::string_view::npos; });
}

// Throws if the schema has been damaged under the dispatcher. A lock that is in the way only postpones the
// look.
void inspect_schema_again(store::Connection& connection) {
  try {
    store::require_safe_schema(connection);
  } catch (const store::SqlError& error) {
    if (error.failure() != Failure::busy) throw;
  }
}

Json lookup_hashes(const std::vector<Destination>& destinations) {
  Json hashes = Json::object();
  for (const Destination& destination : destinations) {
    if (destination.lookup) hashes.set(destination.name, destination.lookup->query.written);
  }
  return hashes;
}

}  // namespace

Dispatcher::Dispatcher(Setup setup, const Budget& budget)
    : setup_(std::move(setup)), budget_(budget), name_(own_name()) {
  arrange_schedulers();
}

void Dispatcher::stop() {
  stopping_ = true;
  gate_queue_.close();
  gate_queue_.wake();
}

void Dispatcher::run() {
  while (!done() && !out_of_patience()) {
    adopt_offer();
    try {
      use_connection();
    } catch (const Error& error) {
      close_gate();
      outgoing_.reset();
      if (!has_worked_ && !is_passing(error)) throw;
      wait_to_reconnect(error);
    }
  }
  const bool journalled = journal_.flush();
  if (done()) return;
  const std::string problem = fmt::format("the database didn't take {} outcome(s)", committer_.unrecorded());
  if (!journalled) throw Error(Failure::failed, problem + ", and the journal may lack them too");
  log::warning("{}: the journal keeps them for the next start", problem);
}

void Dispatcher::use_connection() {
  watchdog_.beat();
  store::Connection connection(setup_.database_url);
  std::optional<Watchdog::Watch> watch(std::in_place, watchdog_, connection);
  connection.configure();
  store::require_current_schema(connection);
  store::refuse_pooler(connection, setup_.database_url);
  store::prepare_for_dispatch(connection);
  clock_.connected();
  if (setup_.notify && !has_worked_) store::check_digest(connection, *setup_.notify);
  // Outcomes go first: they can be recorded even if the journal can't be kept.
  notify_schedulers(committer_.commit_pending(connection, std::nullopt), schedulers_);
  store::require_safe_schema(connection);
  next_inspection_ = os::BootClock::now() + kInspectionGap;
  const std::string outbox_id = store::identify(connection).outbox_id;
  if (reloads_.has_noted_another(outbox_id)) store::notice_new_outbox(connection);
  reloads_.note_outbox(outbox_id);
  journal_.open(outbox_id);
  const auto lease = stand_by(connection);
  if (!lease) return;
  const std::string url = setup_.database_url;
  serve(connection, *lease);
  watch.reset();
  if (setup_.database_url != url) outgoing_.emplace(std::move(connection));
}

std::optional<store::LeaderLease> Dispatcher::stand_by(store::Connection& connection) {
  for (bool first = true; !done(); first = false) {
    watchdog_.beat();
    if (adopt_offer()) break;
    std::int64_t& seen_beat = seen_beats_[journal_.folder().path()];
    const bool on_time = !stopping_ && clock_.check(connection);
    const store::Candidate candidate{
        .name = name_,
        .destinations = published(setup_.destinations),
        .known_beat = std::max(journal_.folder().read_mark().beat, seen_beat),
        .trust_failover = setup_.trust_failover,
        .clock = on_time ? store::ExpectedClock(clock_.expected()) : std::nullopt,
        .settings = setup_.settings};
    const auto lease = on_time && !stopping_ ? store::take_over(connection, candidate) : std::nullopt;
    has_worked_ = true;
    outgoing_.reset();
    if (lease) return lease;
    if (!stopping_) seen_beat = store::identify(connection).beat;
    if (first) Recovery(connection, journal_, committer_, schedulers_, watchdog_).run(std::nullopt);
    if (!stopping_ && watchdog_.set_status("standing by"))
      log::info("standing by: another dispatcher is at work");
    connection.take_notifications();
    gate_queue_.wait(kStandbyGap);
    notify_schedulers(committer_.commit_pending(connection, std::nullopt), schedulers_);
  }
  return std::nullopt;
}

void Dispatcher::serve(store::Connection& connection, store::LeaderLease lease) {
  Recovery(connection, journal_, committer_, schedulers_, watchdog_).run(lease);
  // A restart doesn't mend a wrong lookup, so only those whose settings have changed are trusted again.
  store::trust_lookups(connection, lease.epoch, lookup_hashes(setup_.destinations));
  for (const auto& [name, outage] : store::read_outages(connection)) {
    if (const auto found = schedulers_.find(name); found != schedulers_.end()) found->second.inherit(outage);
  }
  watchdog_.set_status("active");
  log::info("active as {}, epoch {}, with {} destination(s)", name_, lease.epoch, setup_.destinations.size());

  open_gate(lease.epoch);
  LeaderLoop loop(connection, lease, schedulers_, committer_, journal_, clock_, setup_.notify,
                  budget_.payload_bytes, setup_.state_dir);
  const os::Instant proven_at = os::BootClock::now() + kLongestReconnectGap;
  while (true) {
    watchdog_.beat();
    if (!reload_as_leader(connection, lease.epoch)) return;
    if (stopping_) close_gate();
    if (os::BootClock::now() >= next_inspection_) {
      inspect_schema_again(connection);
      next_inspection_ = os::BootClock::now() + kInspectionGap;
    }
    if (!loop.advance(!stopping_)) break;
    if (done()) return store::step_down(connection, lease.epoch);
    if (os::BootClock::now() > proven_at) failed_connections_ = 0;
    gate_queue_.wait(loop.time_to_next_tick(), connection.socket());
  }
  close_gate();
  log::warning(
      "epoch {} is over: another dispatcher has taken over, or the database was restored or migrated",
      lease.epoch);
}

// Only this thread passes calls, so none passes between the publishing and the switch. Returns false if the
// database's URL has changed, so that the dispatcher must connect again.
bool Dispatcher::reload_as_leader(store::Connection& connection, store::Epoch epoch) {
  std::erase_if(schedulers_,
                [](const auto& scheduler) { return scheduler.second.retired() && scheduler.second.idle(); });
  const Setup* next = stopping_ ? nullptr : reloads_.offered();
  if (next == nullptr) return true;
  try {
    if (next->database_url == setup_.database_url) {
      store::republish(connection, epoch, published(next->destinations), next->settings);
    }
    store::trust_lookups(connection, epoch, Json::object());
  } catch (const store::SqlError& refusal) {
    reloads_.refuse(fmt::format("the database didn't take the destinations: {}", refusal.what()));
    return true;
  }
  if (adopt_offer()) return false;
  open_gate(epoch);
  return true;
}

// Leaves the gate closed if there was an offer. Returns whether the database's URL has changed.
bool Dispatcher::adopt_offer() {
  const Setup* next = stopping_ ? nullptr : reloads_.offered();
  if (next == nullptr) return false;
  const bool moved = next->database_url != setup_.database_url;
  if (moved) log::info("the database's URL has changed: connecting again");
  close_gate();
  setup_ = *next;
  arrange_schedulers();
  reloads_.accept();
  return moved;
}

void Dispatcher::arrange_schedulers() {
  for (auto& [name, scheduler] : schedulers_) {
    if (std::ranges::count(setup_.destinations, name, &Destination::name) == 0) scheduler.retire();
  }
  const std::vector<int> calls = share_calls(budget_, setup_.destinations);
  std::vector<std::string> cuts;
  for (std::size_t n = 0; n < calls.size(); ++n) {
    Destination destination = setup_.destinations[n];
    if (calls[n] < destination.concurrency)
      cuts.push_back(fmt::format("{} to {}", destination.name, calls[n]));
    destination.concurrency = calls[n];
    const auto [scheduler, added] =
        schedulers_.try_emplace(destination.name, destination, gate_queue_, journal_);
    if (!added) scheduler->second.reconfigure(destination);
  }
  if (cuts.empty()) return;
  const auto shown = [](std::size_t amount, unsigned shift = 0) {
    constexpr std::size_t kPastAnyLimit = std::size_t{1} << 56U;
    return amount > kPastAnyLimit ? "unlimited" : std::to_string(amount >> shift);
  };
  log::warning(
      "the process's limits cut concurrency: {}. Calls may use {} files, {} tasks and {} MiB, and payloads "
      "{} MiB",
      join(cuts, ", "), shown(budget_.files), shown(budget_.tasks), shown(budget_.call_bytes, 20),
      shown(budget_.payload_bytes, 20));
}

void Dispatcher::open_gate(store::Epoch epoch) {
  std::set<const Sender*> senders;
  for (const Destination& destination : setup_.destinations) senders.insert(destination.sender.get());
  gate_queue_.open(std::move(senders));
  reads_.serve(setup_.database_url, epoch, setup_.destinations);
}

void Dispatcher::close_gate() {
  gate_queue_.close();
  reads_.suspend();
  for (auto& [name, scheduler] : schedulers_) scheduler.drop_queue();
}

void Dispatcher::wait_to_reconnect(const Error& cause) {
  if (watchdog_.set_status(fmt::format("waiting: {}", cause.what()))) {
    log::error("{}; sending nothing until that is over", cause.what());
  }
  const Duration gap =
      std::min(kFirstReconnectGap * (1U << std::min(failed_connections_++, 6)), kLongestReconnectGap);
  const os::Instant until = os::BootClock::now() + gap;
  do {
    gate_queue_.wait(std::chrono::ceil<Duration>(until - os::BootClock::now()));
    committer_.collect();
  } while (!done() && os::BootClock::now() < until);
}

bool Dispatcher::out_of_patience() {
  if (!stopping_ || committer_.in_flight() > 0) return false;
  if (!give_up_at_) give_up_at_ = os::BootClock::now() + kStopPatience;
  return os::BootClock::now() > *give_up_at_;
}

}  // namespace outbox::engine
