#include "drill/staging.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "core/embedded.h"
#include "sandbox/private_outbox.h"
#include "store/mail_destinations.h"
#include "store/tokens.h"
#include "store/tools.h"

namespace outbox::drill {
namespace {

// Nothing here has to survive a crash.
sandbox::Postgres::Settings throwaway_settings() {
  return {{"fsync", "off"},        {"full_page_writes", "off"}, {"jit", "off"},
          {"max_wal_size", "2GB"}, {"shared_buffers", "256MB"}, {"work_mem", "32MB"}};
}

}  // namespace

Staging::Staging()
    : postgres_(folder_.file("postgres"), throwaway_settings()),
      owner_(sandbox::prepare_database(postgres_)) {
  for (const EmbeddedFile& file : drill_sql_files()) owner_.script(std::string(file.content));
}

void Staging::copy(store::Connection& production, const DrillPlan& plan,
                   const std::function<void(const std::string&)>& after_page) {
  const std::string for_job = plan.job.empty() ? "false" : "true";
  // `read` runs on production, with the cursor as $1. `take` runs on staging, with the page as $1, and
  // returns the next cursor.
  const auto copy_pages = [&](const std::string& what, const std::string& read, store::Values read_with,
                              const std::string& take, store::Values take_with) {
    read_with.insert(read_with.begin(), std::nullopt);
    take_with.insert(take_with.begin(), std::nullopt);
    for (int pages = 1;; ++pages) {
      take_with.front() = production.text(read, read_with);
      if (take_with.front() == "") return;
      read_with.front() = owner_.text(take, take_with);
      after_page(fmt::format("copying {}, page {}", what, pages));
    }
  };
  production.transaction([&] {
    production.script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL jit = off");
    const std::string published = production.text("SELECT outbox.drill_destinations()");
    owner_.query("SELECT drill.take_destinations($1, $2, $3)", {published, for_job, plan.agent});
    const Json destinations = Json::parse(published);
    receivers_.emplace(destinations);
    copy_pages("actions", "SELECT outbox.drill_actions($1, $2, $3)",
               {fmt::format("{} milliseconds", plan.since.count()), for_job},
               "SELECT drill.take_actions($1, $2, $3)", {for_job, plan.agent});
    if (plan.job.empty()) return;
    copy_pages("steps", "SELECT outbox.drill_steps($1)", {}, "SELECT drill.take_steps($1)", {});
    copy_pages("values", "SELECT outbox.drill_values($1)", {}, "SELECT drill.take_values($1)", {});
    for (const Json& destination : destinations.items()) {
      if (destination["kind"] != "mcp" || destination["removed"].boolean()) continue;
      const std::string name = destination["name"].text();
      owner_.query("SELECT drill.take_tools($1, $2)", {name, store::tools(production, name).dump()});
    }
  });
  // Empty tables stay unanalysed, or the dispatcher would keep plans that suit only empty ones.
  owner_.script(
      "DO $$ BEGIN IF (SELECT count(*) FROM drill.copied) > 1000 THEN "
      "ANALYZE outbox_private.action, outbox_private.queue, outbox_private.archive, outbox_private.revision, "
      "drill.copied; END IF; END $$");
}

void Staging::start_dispatcher(const std::string& program) {
  const std::string config = folder_.file("outbox.toml");
  os::write_file(config, fmt::format("state_dir = {}\n\n{}", Json(folder_.file("state")).dump(),
                                     receivers_.value().config()));
  os::write_file(folder_.file("dispatcher.log"), "");
  const os::Descriptor log(open(folder_.file("dispatcher.log").c_str(), O_WRONLY | O_CLOEXEC));
  if (!log) os::throw_errno("open", folder_.file("dispatcher.log"));
  dispatcher_.emplace(os::ProcessOptions{
      .argv = {program, "run", "--config", config},
      .env = sandbox::bare_environment(postgres_.url("dispatcher", sandbox::kPrivateDatabase)),
      .inherit_env = false,
      .out = log.get(),
      .err = log.get()});
}

JobAccess Staging::prepare_job(const DrillPlan& plan) {
  postgres_.create_login("job", "IN ROLE outbox_agent");
  owner_.script("GRANT CREATE ON SCHEMA public TO job; SELECT drill.adopt_content_keys()");
  web_.emplace(plan.program, postgres_.url("web", sandbox::kPrivateDatabase), os::Address{"127.0.0.1", 0},
               std::nullopt, plan.smtp);
  JobAccess access{.database_url = postgres_.url("job", sandbox::kPrivateDatabase),
                   .web_url = web_->url(),
                   .token = store::create_token(owner_, "job", "agent"),
                   .programs = std::filesystem::absolute(folder_.file("bin"))};
  store::Connection job(access.database_url);
  access.mail_destinations = store::mail_destinations(job);
  access.variables = {{"OUTBOX_DATABASE_URL", access.database_url},
                      {"OUTBOX_URL", access.web_url},
                      {"OUTBOX_TOKEN", access.token},
                      {"OUTBOX_CONFIG", std::filesystem::absolute(folder_.file("outbox.toml")).string()},
                      {"OUTBOX_DRILL", "1"},
                      // Without these, libpq's defaults could lead the job to production.
                      {"PGHOST", "127.0.0.1"},
                      {"PGPORT", std::to_string(postgres_.port())},
                      {"PGDATABASE", sandbox::kPrivateDatabase},
                      {"PGUSER", "job"},
                      {"PGPASSWORD", postgres_.password("job")}};
  os::make_private_folder(access.programs);
  for (const char* name : {"/outbox", "/sendmail"}) {
    std::filesystem::create_symlink(plan.program, access.programs + name);
  }
  descendants_.emplace(access.database_url);
  return access;
}

std::string Staging::smtp_url(const std::string& destination, const std::string& token) const {
  return web_.value().smtp_url(destination, token);
}

void Staging::collect_refusals() {
  // The server's log also quotes failed statements, which may hold any text.
  constexpr std::string_view kMark = ":  refused offer: ";
  std::ifstream log(postgres_.log_path());
  for (std::string line; std::getline(log, line);) {
    const std::size_t mark = line.find(kMark);
    if (mark == std::string::npos || mark != line.find(":  ")) continue;
    if (const auto offer = Json::try_parse(line.substr(mark + kMark.size()))) {
      owner_.query("SELECT drill.take_refused_offer($1)", {offer->dump()});
    }
  }
}

std::size_t Staging::collect(int round) {
  if (const auto status = dispatcher_.value().wait(0ms)) {
    std::ifstream log(folder_.file("dispatcher.log"));
    std::string last;
    for (std::string line; std::getline(log, line);) last = line;
    throw Failed("the drill's dispatcher stopped with status {}: {}", *status, last);
  }
  if (web_) web_->require_running();
  const Json arrivals = receivers_.value().take_arrivals();
  owner_.query("INSERT INTO drill.arrival SELECT json_array_elements_text($1), $2",
               {arrivals.dump(), std::to_string(round)});
  return arrivals.items().size();
}

}  // namespace outbox::drill
