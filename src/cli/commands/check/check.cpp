
#include <algorithm>

#include "cli/commands/check/check_services.h"
#include "cli/commands/check/check_state.h"
#include "cli/commands/commands.h"
#include "cli/framework/output.h"

namespace outbox::cli {
namespace {

struct Check {
  const char* name;
  void (*run)(CheckState& state, const std::string& name);
  // What to do when `run` throws.
  const char* remedy;
};

constexpr const char* kLoginRemedy = "Run the check with the owner's or the dispatcher's login.";

constexpr Check kChecks[] = {
    {"config", check_config, "Correct the file, and check again."},
    {"secrets", check_secrets, "Correct the secret's source."},
    {"secret files", check_secret_files, "Check again."},
    {"smtp", check_smtp, "Correct smtp_certificate and smtp_key, and check again."},
    {"state_dir", check_state_dir, "Run the check as the dispatcher's user."},
    {"database", check_database,
     "See that PostgreSQL is up, and that --database, OUTBOX_DATABASE_URL or the config's database.url "
     "names the primary, with the right login. On a server, `sudo outbox setup` makes the database and the "
     "logins."},
    {"settings", check_settings, "Check again."},
    {"vacuum", check_vacuum, kLoginRemedy},
    {"backup", check_backup, kLoginRemedy},
    {"replication", check_replication, "Until then, run no dispatcher and no agent on this database."},
    {"schema", check_schema,
     "Run `sudo outbox setup`, or the newest `outbox migrate` as the database's owner, and use a login from "
     "`outbox login create`."},
    {"server", check_dispatch_calls,
     "`outbox run` needs this too. Have an administrator grant it to the schema's owner."},
    {"restore", check_restore_signs, kLoginRemedy},
    {"cluster", check_cluster, kLoginRemedy},
    {"published", check_published, kLoginRemedy},
    {"dispatcher", check_dispatcher, kLoginRemedy},
    {"services", check_services, "Run `sudo outbox setup`."},
    {"log", check_chain, kLoginRemedy},
    {"agents", check_agents, kLoginRemedy},
    {"chat", check_chats, kLoginRemedy},
    {"oauth", check_oauth, "Check again."},
    {"destination", check_destinations, "Check again."},
    {"bounces", check_mailboxes, "Check again."},
    {"lookup", check_lookups, kLoginRemedy},
    {"transactions", check_transactions, "Check again."},  // last, since it may cost the connection
};

// Runs the checks in order, skipping those that depend on one that failed.
std::vector<Finding> run_checks(Context& context) {
  CheckState state{context};
  const InstalledServices services(context);
  for (const Check& check : kChecks) {
    try {
      services.run(state, check.name, check.run);
    } catch (const std::exception& error) {
      state.findings.push_back(failed_check(check.name, error, check.remedy));
    }
  }
  return std::move(state.findings);
}

std::string_view verdict_word(Finding::Verdict verdict) {
  if (verdict == Finding::Verdict::ok) return "ok";
  return verdict == Finding::Verdict::warning ? "warning" : "failed";
}

Json findings_as_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back(Json::object({{"check", finding.check},
                                 {"verdict", verdict_word(finding.verdict)},
                                 {"message", finding.message},
                                 {"mend", finding.remedy.empty() ? Json() : Json(finding.remedy)}}));
  }
  return list;
}

int run_check(Context& context) {
  const std::vector<Finding> findings = run_checks(context);
  int status = 0;
  for (const Finding& finding : findings) {
    if (finding.verdict != Finding::Verdict::failed) continue;
    const Failure failure = finding.failure == Failure::bad_input ? Failure::bad_input : Failure::failed;
    status = std::max(status, static_cast<int>(failure));
  }
  if (context.json()) {
    print_json(Json::object({{"ok", status == 0}, {"findings", findings_as_json(findings)}}));
    return status;
  }
  for (const Finding& finding : findings) {
    print_line("{:<8} {}: {}", verdict_word(finding.verdict), finding.check, finding.message);
    if (!finding.remedy.empty()) print_line("{:<8} {}", "", finding.remedy);
  }
  return status;
}

}  // namespace

Finding failed_check(const std::string& name, const std::exception& error, const std::string& remedy) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return {name, Finding::Verdict::failed, error.what(), remedy,
          known == nullptr ? Failure::failed : known->failure()};
}

Command check_command() {
  return {.name = "check",
          .summary = "Check the config, the secrets, the database and each destination, sending nothing",
          .details =
              "Each warning or failure says how to mend it. The exit status is 0 if nothing failed, 2 "
              "if the config or a secret is bad, and 1 for any other failure.",
          .examples = {"outbox check", "outbox check --config new.toml --json"},
          .run = run_check};
}

}  // namespace outbox::cli
