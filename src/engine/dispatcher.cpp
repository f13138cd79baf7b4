#include "engine/dispatcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/crypto.h"
#include "engine/recovery.h"
#include "os/log.h"
#include "store/migrate.h"
#include "store/stock.h"

namespace outbox::engine {
namespace {

constexpr Duration kStandbyGap = 250ms;
constexpr Duration kFirstReconnectGap = 50ms;
constexpr Duration kLongestReconnectGap = 2s;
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

}  // namespace

Dispatcher::Dispatcher(Setup setup) : setup_(std::move(setup)), name_(own_name()) {
  for (const Destination& destination : setup_.destinations) {
    lanes_.try_emplace(destination.name, destination, desk_, journal_);
  }
}

void Dispatcher::stop() {
  stopping_ = true;
  desk_.close();
  desk_.wake();
}

void Dispatcher::run() {
  while (!done() && !out_of_patience()) {
    try {
      use_connection();
    } catch (const Error& error) {
      close_gate();
      if (!has_worked_ && !is_passing(error)) throw;
      wait_to_reconnect(error);
    }
  }
  const bool journalled = journal_.flush();
  if (done()) return;
  const std::string problem = fmt::format("the database didn't take {} outcome(s)", clerk_.unrecorded());
  if (!journalled) throw Error(Failure::failed, problem + ", and the journal may lack them too");
  log::warning("{}: the journal keeps them for the next start", problem);
}

void Dispatcher::use_connection() {
  pulse_.beat();
  store::Connection connection(setup_.database_url);
  const Pulse::Watch watch(pulse_, connection);
  store::require_current_schema(connection);
  store::prepare_for_dispatch(connection);
  if (setup_.notify && !has_worked_) store::check_digest(connection, *setup_.notify);
  // Outcomes go first: they can be recorded even if the journal can't be kept.
  hand_back(clerk_.exchange(connection, std::nullopt), lanes_);
  journal_.open(store::identify(connection).outbox_id);
  if (const auto tenure = stand_by(connection)) serve(connection, *tenure);
}

std::optional<store::Tenure> Dispatcher::stand_by(store::Connection& connection) {
  store::Candidate candidate{
      .name = name_, .destinations = published(setup_.destinations), .trust_failover = setup_.trust_failover};
  for (bool first = true; !done(); first = false) {
    pulse_.beat();
    std::int64_t& seen_beat = seen_beats_[journal_.folder().path()];
    candidate.known_beat = std::max(journal_.folder().read_mark().beat, seen_beat);
    const auto tenure = stopping_ ? std::nullopt : store::take_over(connection, candidate);
    has_worked_ = true;
    if (tenure) return tenure;
    if (!stopping_) seen_beat = store::identify(connection).beat;
    if (first) Recovery(connection, journal_, clerk_, lanes_, pulse_).run(std::nullopt);
    if (!stopping_ && pulse_.set_status("standing by"))
      log::info("standing by: another dispatcher is at work");
    connection.take_notifications();
    desk_.wait(kStandbyGap);
    hand_back(clerk_.exchange(connection, std::nullopt), lanes_);
  }
  return std::nullopt;
}

void Dispatcher::serve(store::Connection& connection, store::Tenure tenure) {
  Recovery(connection, journal_, clerk_, lanes_, pulse_).run(tenure);
  pulse_.set_status("active");
  log::info("active as {}, epoch {}, with {} destination(s)", name_, tenure.epoch, lanes_.size());

  desk_.open();
  Term term(connection, tenure, lanes_, clerk_, journal_, setup_.notify);
  const os::Instant proven_at = os::BootClock::now() + kLongestReconnectGap;
  while (true) {
    pulse_.beat();
    if (stopping_) close_gate();
    if (!term.advance(!stopping_)) break;
    if (done()) return store::step_down(connection, tenure.epoch);
    if (os::BootClock::now() > proven_at) failed_connections_ = 0;
    desk_.wait(term.patience(), connection.socket());
  }
  close_gate();
  log::warning(
      "epoch {} is over: another dispatcher has taken over, or the database was restored or migrated",
      tenure.epoch);
}

void Dispatcher::close_gate() {
  desk_.close();
  for (auto& [name, lane] : lanes_) lane.drop_queue();
}

void Dispatcher::wait_to_reconnect(const Error& cause) {
  if (pulse_.set_status(fmt::format("waiting: {}", cause.what()))) {
    log::error("{}; sending nothing until that is over", cause.what());
  }
  const Duration gap =
      std::min(kFirstReconnectGap * (1U << std::min(failed_connections_++, 6)), kLongestReconnectGap);
  const os::Instant until = os::BootClock::now() + gap;
  do {
    desk_.wait(std::chrono::ceil<Duration>(until - os::BootClock::now()));
    clerk_.collect();
  } while (!done() && os::BootClock::now() < until);
}

bool Dispatcher::out_of_patience() {
  if (!stopping_ || clerk_.in_flight() > 0) return false;
  if (!give_up_at_) give_up_at_ = os::BootClock::now() + kStopPatience;
  return os::BootClock::now() > *give_up_at_;
}

}  // namespace outbox::engine
