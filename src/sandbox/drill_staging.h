// The drill's staging outbox: a private PostgreSQL with a copy of production's keys, local receivers, and the
// real dispatcher and web server as children. It has an outbox id and a state directory of its own, and all
// of it is removed when it ends. Failures are Errors.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/files.h"
#include "os/process.h"
#include "sandbox/dev_web.h"
#include "sandbox/drill.h"
#include "sandbox/drill_receivers.h"
#include "sandbox/postgres.h"

namespace outbox::sandbox {

class Staging {
 public:
  Staging();

  // Reads production in one READ ONLY transaction, and tells `after_page` how far it has come.
  void copy(store::Connection& production, const DrillPlan& plan,
            const std::function<void(const std::string&)>& after_page);

  void start_dispatcher(const std::string& program);
  // Starts the web server. Returns the variables that lead a job to staging, by any of its interfaces.
  os::Environment admit_job(const std::string& program);

  // Stores what the receivers have got as effects of `round`, and returns their number. Throws if a child has
  // ended.
  std::size_t collect(int round);

  // As the owner, with the schema `drill`.
  store::Connection& database() { return owner_; }

 private:
  os::TempDir folder_;
  Postgres postgres_;
  store::Connection owner_;
  std::optional<DrillReceivers> receivers_;
  std::optional<os::Process> dispatcher_;
  std::optional<DevWeb> web_;
};

}  // namespace outbox::sandbox
