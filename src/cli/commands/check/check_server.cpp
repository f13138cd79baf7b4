// The checks of PostgreSQL itself, which need no schema.
#include <fmt/core.h>

#include "cli/commands/check/check_state.h"
#include "store/health.h"
#include "store/pooler.h"

namespace outbox::cli {
namespace {

// Either limit is enough to warn. Few logins can see when another's transaction began, but all can see how
// many transactions behind it is.
constexpr std::int64_t kVacuumLagTransactions = 1000;
constexpr Duration kVacuumLagTime = 5min;

}  // namespace

void check_database(CheckState& state, const std::string& name) {
  const bool config_is_bad = state.config == nullptr && state.context.config_path();
  std::string url;
  try {
    url = state.context.database_url();
  } catch (const Error&) {
    if (config_is_bad) return;  // the URL may be in it, and its fault has been reported
    throw;
  }
  state.database.emplace(url).configure();
  const store::Server server = store::describe_server(*state.database);
  if (server.read_only) {
    throw Failed("{} is read-only: a standby, or set to be", server.database);
  }
  state.ok(name, fmt::format("connected to {} as {} (PostgreSQL {})", server.database, server.login,
                             server.version));
  if (!server.durable) {
    state.warn(name, "fsync is off: after a power cut, a call that was sent may go again",
               "Set fsync = on in postgresql.conf.");
  }
  if (server.encoding != "UTF8") {
    state.fail("encoding",
               fmt::format("{} is encoded in {}, and Outbox needs UTF8", server.database, server.encoding),
               "Make another with CREATE DATABASE outbox ENCODING 'UTF8' TEMPLATE template0.");
  }
  if (store::is_pooled(*state.database, url)) {
    state.findings.push_back(
        {"pooler", server.may_dispatch ? Finding::Verdict::failed : Finding::Verdict::warning,
         "the connection goes through a pooler such as PgBouncer in transaction or statement mode, which "
         "`outbox run` refuses",
         "Give the dispatcher a URL that leads straight to PostgreSQL, or through a pooler in session mode. "
         "Agents may use a transaction pooler."});
  }
}

void check_vacuum(CheckState& state, const std::string& name) {
  if (!state.database) return;
  const std::size_t before = state.findings.size();
  const auto holders = store::vacuum_holders(*state.database);
  const auto account = [](const store::VacuumHolder& holder) {
    return fmt::format("{}, {} transaction(s) behind{}", holder.what, holder.transactions,
                       holder.open_for ? " and open for " + format_duration(*holder.open_for) : "");
  };
  for (const store::VacuumHolder& holder : holders) {
    if (holder.transactions < kVacuumLagTransactions && holder.open_for.value_or(0s) < kVacuumLagTime)
      continue;
    state.warn(name, "it is held back by " + account(holder),
               "Dead rows pile up and slow the queue until that ends. To end it: " + holder.remedy);
  }
  if (state.findings.size() > before) return;
  state.ok(name, holders.empty() ? "nothing holds it back" : "it waits only for " + account(holders.front()));
}

}  // namespace outbox::cli
