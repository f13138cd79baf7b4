#include "web/server/service.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>

#include "os/log.h"
#include "os/signals.h"
#include "store/migrate.h"
#include "store/tokens.h"
#include "web/server/server.h"

namespace outbox::web {
namespace {

constexpr Duration kLongestStop = 15s;

// Reports a wrong database or login at startup, rather than at the first request.
void require_web_login(const std::string& database_url) {
  store::Connection database(database_url);
  database.configure();
  store::require_current_schema(database);
  try {
    // In a transaction, as requests are, since a pooler may allow none.
    database.transaction([&] { store::act_as(database, ""); });
  } catch (const store::SqlError& error) {
    if (error.sqlstate() == "28000") return;
    if (error.sqlstate() != "42501") throw;
    throw BadInput(
        "this database login lacks the role outbox_web: make one with `outbox login create NAME --role "
        "web`, and pass its URL in OUTBOX_DATABASE_URL");
  }
}

}  // namespace

void run_service(const std::string& database_url, const WebConfig& config, const Servers& servers,
                 const StartSideServer& start_side_server,
                 const std::function<void(const std::string& url)>& on_ready) {
  std::signal(SIGHUP, SIG_IGN);  // it has nothing to reload, and may be signalled along with `run`
  require_web_login(database_url);
  os::Signals signals({SIGINT, SIGTERM});
  os::Listener listener = os::listen_on(config.listen);
  const std::string url = "http://" + listener.address.text();
  const App app(config, servers);
  Workers workers(database_url);
  const auto side = start_side_server(workers);
  const auto server = start_server(std::move(listener.socket), app, workers, side ? side->descriptors() : 0);
  if (!config.listen.is_loopback() && !config.public_url.starts_with("https:")) {
    log::warning("tokens will cross the network unencrypted: put a TLS proxy in front, and set public_url");
  }
  on_ready(url);
  sd_notify(0, fmt::format("READY=1\nSTATUS=listening on {}", url).c_str());

  for (os::Instant next_beat; !signals.wait(0ms);) {
    server->turn(signals.descriptor());
    if (os::BootClock::now() < next_beat) continue;
    sd_notify(0, "WATCHDOG=1");
    next_beat = os::BootClock::now() + 1s;
  }

  sd_notify(0, "STOPPING=1");
  server->stop_listening();
  if (side) side->stop();
  const auto busy = [&] { return server->busy() || (side && side->busy()); };
  for (const os::Instant end = os::BootClock::now() + kLongestStop; busy(); server->turn(-1)) {
    if (os::BootClock::now() < end) continue;
    // The database rolls back what they haven't committed.
    log::warning("stopping with requests unanswered after {}", format_duration(kLongestStop));
    std::_Exit(0);
  }
}

}  // namespace outbox::web
