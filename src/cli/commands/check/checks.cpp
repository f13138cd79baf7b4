#include "cli/commands/check/checks.h"

#include "cli/commands/check/check_state.h"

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
    {"state_dir", check_state_dir, "Run the check as the dispatcher's user."},
    {"database", check_database,
     "See that PostgreSQL is up, and that --database, OUTBOX_DATABASE_URL or the config's database.url "
     "names the primary, with the right login."},
    {"vacuum", check_vacuum, kLoginRemedy},
    {"schema", check_schema,
     "Run the newest `outbox migrate` as the database's owner, and use a login from `outbox login create`."},
    {"cluster", check_cluster, kLoginRemedy},
    {"published", check_published, kLoginRemedy},
    {"dispatcher", check_dispatcher, kLoginRemedy},
    {"agents", check_agents, kLoginRemedy},
    {"destination", check_destinations, "Check again."},
    {"lookup", check_lookups, kLoginRemedy},
};

}  // namespace

Finding failed_check(const std::string& name, const std::exception& error, const std::string& remedy) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return {name, Finding::Verdict::failed, error.what(), remedy,
          known == nullptr ? Failure::failed : known->failure()};
}

void note_ok(CheckState& state, const std::string& name, const std::string& message) {
  state.findings.push_back({name, Finding::Verdict::ok, message});
}

void note_warning(CheckState& state, const std::string& name, const std::string& message,
                  const std::string& remedy) {
  state.findings.push_back({name, Finding::Verdict::warning, message, remedy});
}

void note_failure(CheckState& state, const std::string& name, const std::string& message,
                  const std::string& remedy) {
  state.findings.push_back({name, Finding::Verdict::failed, message, remedy});
}

std::vector<Finding> run_checks(Context& context) {
  CheckState state{context};
  for (const Check& check : kChecks) {
    try {
      check.run(state, check.name);
    } catch (const std::exception& error) {
      state.findings.push_back(failed_check(check.name, error, check.remedy));
    }
  }
  return std::move(state.findings);
}

}  // namespace outbox::cli
