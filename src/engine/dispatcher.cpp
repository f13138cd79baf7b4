#include "engine/dispatcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/crypto.h"
#include "engine/chance.h"
#include "os/log.h"
#include "store/migrate.h"

namespace outbox::engine {
namespace {

constexpr Duration kStandbyGap = 250ms;
constexpr Duration kFirstReconnectGap = 50ms;
constexpr Duration kLongestReconnectGap = 2s;
// How long a stop waits for a database that is away, once no call is in flight.
constexpr Duration kStopPatience = 10s;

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
    lanes_.try_emplace(destination.name, destination, desk_);
  }
}

void Dispatcher::stop() {
  stopping_ = true;
  desk_.close();
  desk_.wake();
}

void Dispatcher::run() {
  while (!done()) {
    try {
      use_connection();
    } catch (const Error& error) {
      close_gate();
      if (!has_worked_ && !is_passing(error)) throw;
      wait_to_reconnect(error);
    }
  }
}

void Dispatcher::use_connection() {
  pulse_.beat();
  store::Connection connection(setup_.database_url);
  const Pulse::Watch watch(pulse_, connection);
  store::require_current_schema(connection);
  store::prepare_for_dispatch(connection);
  if (const auto epoch = stand_by(connection)) serve(connection, *epoch);
}

std::optional<store::Epoch> Dispatcher::stand_by(store::Connection& connection) {
  const Json destinations = published(setup_.destinations);
  while (true) {
    pulse_.beat();
    hand_back(clerk_.exchange(connection, std::nullopt), lanes_);
    if (done()) return std::nullopt;
    const auto epoch = stopping_ ? std::nullopt : store::take_over(connection, name_, destinations);
    has_worked_ = true;
    if (epoch) return epoch;
    if (!stopping_ && pulse_.set_status("standing by"))
      log::info("standing by: another dispatcher is at work");
    connection.take_notifications();
    desk_.wait(kStandbyGap);
  }
}

void Dispatcher::serve(store::Connection& connection, store::Epoch epoch) {
  recover(connection, epoch);
  pulse_.set_status("active");
  log::info("active as {}, epoch {}, with {} destination(s)", name_, epoch, lanes_.size());

  desk_.open();
  Term term(connection, epoch, lanes_, clerk_);
  while (true) {
    pulse_.beat();
    if (stopping_) close_gate();
    if (!term.advance(!stopping_)) break;
    if (done()) return store::step_down(connection, epoch);
    failed_connections_ = 0;
    desk_.wait(term.patience(), connection.socket());
  }
  close_gate();
  log::warning("another dispatcher has taken over");
}

// A pass of an earlier epoch that this process can't account for may have been used.
void Dispatcher::recover(store::Connection& connection, store::Epoch epoch) {
  static const Destination unconfigured;
  for (store::Orphan& orphan : store::read_orphans(connection, epoch)) {
    if (clerk_.accounts_for(orphan.ticket)) continue;
    const auto lane = lanes_.find(orphan.action.destination);
    Outcome outcome{.fact = Fact::unknown, .error = "The dispatcher stopped before it recorded a reply."};
    Step step = next_step(outcome, orphan.action.history,
                          lane != lanes_.end() ? lane->second.destination() : unconfigured, chance());
    clerk_.add({.action = std::move(orphan.action),
                .ticket = std::move(orphan.ticket),
                .presumed = true,
                .outcome = std::move(outcome),
                .step = std::move(step)});
  }
}

void Dispatcher::close_gate() {
  desk_.close();
  for (auto& [name, lane] : lanes_) lane.drop_queue();
}

void Dispatcher::wait_to_reconnect(const Error& cause) {
  if (pulse_.set_status(fmt::format("waiting for the database: {}", cause.what()))) {
    log::error("{}; sending nothing until the database serves again", cause.what());
  }
  const Duration gap =
      std::min(kFirstReconnectGap * (1U << std::min(failed_connections_++, 6)), kLongestReconnectGap);
  const os::Instant until = os::BootClock::now() + gap;
  do {
    desk_.wait(std::chrono::ceil<Duration>(until - os::BootClock::now()));
    clerk_.collect();
  } while (!done() && os::BootClock::now() < until);

  if (!stopping_ || done() || clerk_.in_flight() > 0) return;
  if (!give_up_at_) give_up_at_ = os::BootClock::now() + kStopPatience;
  if (os::BootClock::now() < *give_up_at_) return;
  throw Error(Failure::failed,
              fmt::format("stopped with {} outcome(s) that the database didn't take; the next "
                          "dispatcher will treat them as unknown",
                          clerk_.unrecorded()));
}

}  // namespace outbox::engine
