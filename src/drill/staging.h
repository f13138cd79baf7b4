// The drill's staging outbox: a private PostgreSQL with a copy of production's keys, local receivers, and the
// real dispatcher and web server as children. It has an outbox id and a state directory of its own, and all
// of it is removed when it ends. Failures are Errors.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "drill/descendants.h"
#include "drill/drill.h"
#include "drill/receivers.h"
#include "os/files.h"
#include "os/process.h"
#include "sandbox/postgres.h"
#include "sandbox/web_process.h"

namespace outbox::drill {

// How a job reaches staging, as the agent `job`.
struct JobAccess {
  std::string database_url;
  std::string web_url;
  std::string token;
  std::string programs;  // a folder that holds `outbox` and `sendmail`
  std::vector<std::string> mail_destinations;
  os::Environment variables;  // those of Outbox and libpq that don't depend on a destination
};

class Staging {
 public:
  Staging();

  // Reads production in one READ ONLY transaction, and reports progress to `after_page`.
  void copy(store::Connection& production, const DrillPlan& plan,
            const std::function<void(const std::string&)>& after_page);

  void start_dispatcher(const std::string& program);
  // Starts the web server, and leads every `outbox` that descends from this process to staging.
  JobAccess prepare_job(const DrillPlan& plan);
  // After prepare_job().
  std::string smtp_url(const std::string& destination, const std::string& token) const;
  // Stores the job's enqueues that were refused for their keys. Call it once, after the last run.
  void collect_refusals();

  // Stores the calls that arrived at the receivers as effects of `round`, and returns their number. Throws if
  // a child has ended.
  std::size_t collect(int round);

  // The owner's connection. The database has the schema `drill` too.
  store::Connection& database() { return owner_; }

 private:
  os::TempDir folder_;
  sandbox::Postgres postgres_;
  store::Connection owner_;
  std::optional<DrillReceivers> receivers_;
  std::optional<os::Process> dispatcher_;
  std::optional<sandbox::WebProcess> web_;
  std::optional<Descendants> descendants_;
};

}  // namespace outbox::drill
