// What the checks behind `outbox check` share. Each adds findings under `name`, or throws to fail. No
// check writes to the database or sends anything.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/framework/context.h"
#include "config/config.h"

namespace outbox::cli {

struct Finding {
  enum class Verdict { ok, warning, failed };

  // "config", "database", "destination email".
  std::string check;
  Verdict verdict = Verdict::ok;
  std::string message;
  // What to do about it; empty if all is well.
  std::string remedy;
  // The exit status that a failed check asks for.
  Failure failure = Failure::failed;
};

// What the checks have learnt so far. A check is skipped if an earlier one couldn't provide what it needs.
struct CheckState {
  Context& context;
  const Config* config = nullptr;
  std::optional<store::Connection> database;
  bool schema_is_current = false;
  // store::dispatcher_overview, once it has been asked.
  Json at_work;
  std::vector<Finding> findings;

  void ok(const std::string& name, const std::string& message) {
    findings.push_back({name, Finding::Verdict::ok, message});
  }
  void warn(const std::string& name, const std::string& message, const std::string& remedy) {
    findings.push_back({name, Finding::Verdict::warning, message, remedy});
  }
  void fail(const std::string& name, const std::string& message, const std::string& remedy) {
    findings.push_back({name, Finding::Verdict::failed, message, remedy});
  }
};

Finding failed_check(const std::string& name, const std::exception& error, const std::string& remedy);

// check_config.cpp
void check_config(CheckState& state, const std::string& name);
void check_secrets(CheckState& state, const std::string& name);
void check_secret_files(CheckState& state, const std::string& name);
void check_state_dir(CheckState& state, const std::string& name);
// A finding for each of the destination's secrets that can't be read.
std::vector<Finding> unreadable_secrets(const Destination& destination, const std::string& name);

// check_server.cpp
void check_database(CheckState& state, const std::string& name);
void check_vacuum(CheckState& state, const std::string& name);

// check_dispatch.cpp
void check_dispatch_calls(CheckState& state, const std::string& name);
void check_restore_signs(CheckState& state, const std::string& name);

// check_sessions.cpp
void check_settings(CheckState& state, const std::string& name);
void check_transactions(CheckState& state, const std::string& name);

// check_schema.cpp
void check_schema(CheckState& state, const std::string& name);
void check_backup(CheckState& state, const std::string& name);
void check_replication(CheckState& state, const std::string& name);

// check_outbox.cpp
void check_cluster(CheckState& state, const std::string& name);
void check_published(CheckState& state, const std::string& name);
void check_dispatcher(CheckState& state, const std::string& name);
void check_agents(CheckState& state, const std::string& name);
void check_chats(CheckState& state, const std::string& name);

// check_chain.cpp
void check_chain(CheckState& state, const std::string& name);

// check_smtp.cpp
void check_smtp(CheckState& state, const std::string& name);

// check_oauth.cpp
void check_oauth(CheckState& state, const std::string& name);

// check_destinations.cpp
void check_destinations(CheckState& state, const std::string& name);
void check_mailboxes(CheckState& state, const std::string& name);
void check_lookups(CheckState& state, const std::string& name);

}  // namespace outbox::cli
