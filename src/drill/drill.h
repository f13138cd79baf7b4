// The drill: shows on a private copy that doing everything twice sends nothing twice.
//
// It changes no action in production, and knows the destinations only as they are published, so it has no
// address, secret or command of theirs. A job's reads of a wrapped server are the only calls that are real:
// production's dispatcher runs them. docs/drill.md describes the report.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/duration.h"
#include "core/json.h"
#include "os/signals.h"
#include "sandbox/web_process.h"
#include "store/connection.h"

namespace outbox::drill {

struct DrillPlan {
  std::string program;  // the path of this program
  std::string production_url;
  Duration since{};
  std::vector<std::string> job;      // empty: replay the period's actions
  std::optional<std::string> agent;  // the agent whose actions the job owns; unset for all agents
  sandbox::SmtpListen smtp;          // where the copy takes the job's mail
  // Called often, with a description of the current step.
  std::function<void(const std::string&)> progress;
};

// Returns the report, whose "verdict" is passed, failed, job_failed or untested. A signal ends it with an
// Error. Call it on the main thread, before any other starts: it unsets the environment variables that lead
// to production.
Json run_drill(store::Connection production, const DrillPlan& plan, os::Signals& signals);

}  // namespace outbox::drill
