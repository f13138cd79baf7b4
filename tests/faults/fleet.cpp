#include "fleet.h"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

namespace outbox::faults {
namespace {

void end_daemon(test::Daemon& daemon, int signal, int expected) {
  daemon.signal(signal);
  if (const int status = daemon.wait(); status != expected) {
    const std::string output = daemon.output();
    throw std::runtime_error(
        fmt::format("a dispatcher ended with status {}:\n{}", status,
                    output.substr(output.size() - std::min<std::size_t>(output.size(), 2000))));
  }
}

std::filesystem::path last_written_segment(const std::string& state_dir) {
  std::filesystem::path latest;
  for (const auto& file : std::filesystem::recursive_directory_iterator(state_dir)) {
    if (file.path().extension() != ".log") continue;
    if (latest.empty() || file.last_write_time() > last_write_time(latest)) latest = file.path();
  }
  return latest;
}

}  // namespace

Fleet::Fleet(const Cluster& cluster, Tripwire& tripwire, std::string destinations, bool shared_journal)
    : cluster_(cluster), destinations_(std::move(destinations)), shared_journal_(shared_journal) {
  config_ = write_config();
  const auto migrated = test::run_outbox(
      {"migrate", "--config", config_, "--database", cluster.url("postgres", cluster.port())});
  if (migrated.status != 0) throw std::runtime_error("migrate failed: " + migrated.err);
  for (const int place : {0, 1}) {
    proxies_.at(place) =
        std::make_unique<Proxy>(cluster.port(), tripwire, [this, place] { active_ = place; });
    start(place);
  }
}

std::string Fleet::write_config() {
  std::string path = folder_.file(fmt::format("outbox-{}.toml", ++configs_));
  os::write_file(path, fmt::format("state_dir = \"{}.state\"\n{}", path, destinations_));
  return path;
}

void Fleet::kill(int place) {
  end_daemon(*daemons_.at(place), SIGKILL, 128 + SIGKILL);
}

void Fleet::kill_and_cut_journal(int place, std::size_t more) {
  signal(1 - place, SIGSTOP);
  kill(place);
  const std::filesystem::path segment = last_written_segment(config_ + ".state");
  const std::size_t last_call = os::read_file(segment, std::size_t{1} << 30U).rfind("\n[\"go\"");
  if (last_call != std::string::npos) {
    resize_file(segment, last_call - std::min(more, last_call));
    ++cut_journals_;
  }
  signal(1 - place, SIGCONT);
}

void Fleet::start(int place) {
  if (!shared_journal_) config_ = write_config();
  daemons_.at(place) = std::make_unique<test::Daemon>(std::vector<std::string>{
      "run", "--config", config_, "--database", cluster_.url("dispatcher", proxies_.at(place)->port())});
}

void Fleet::await_standby() {
  const auto says = [&](int place, const char* words) {
    return daemons_.at(place)->output().find(words) != std::string::npos;
  };
  if (!test::eventually([&] {
        const int place = active_;
        return says(place, "active") && (says(1 - place, "standing by") || says(1 - place, "active"));
      })) {
    throw std::runtime_error("no dispatcher stands by:\n" + daemons_[0]->output() + daemons_[1]->output());
  }
}

void Fleet::stop() {
  await_standby();  // one that is still starting has no handler for the signal
  for (const auto& daemon : daemons_) end_daemon(*daemon, SIGTERM, 0);
}

}  // namespace outbox::faults
