#include "cli/commands/check/checks.h"

#include "cli/commands/check/checkup.h"

namespace outbox::cli {
namespace {

struct Check {
  const char* name;
  void (*run)(Checkup& checkup, const std::string& name);
  // What to do when `run` throws.
  const char* mend;
};

constexpr const char* kMendLogin = "Run the check with the owner's or the dispatcher's login.";

constexpr Check kChecks[] = {
    {"config", check_config, "Correct the file, and check again."},
    {"secrets", check_secrets, "Correct the secret's source."},
    {"secret files", check_secret_files, "Check again."},
    {"state_dir", check_state_dir, "Run the check as the dispatcher's user."},
    {"database", check_database,
     "See that PostgreSQL is up, and that --database, OUTBOX_DATABASE_URL or the config's database.url "
     "names the primary, with the right login."},
    {"vacuum", check_vacuum, kMendLogin},
    {"schema", check_schema,
     "Run the newest `outbox migrate` as the database's owner, and use a login from `outbox login create`."},
    {"cluster", check_cluster, kMendLogin},
    {"published", check_published, kMendLogin},
    {"dispatcher", check_dispatcher, kMendLogin},
    {"agents", check_agents, kMendLogin},
    {"destination", check_destinations, "Check again."},
    {"lookup", check_lookups, kMendLogin},
};

}  // namespace

Finding failed_check(const std::string& name, const std::exception& error, const std::string& mend) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return {name, Finding::Verdict::failed, error.what(), mend,
          known == nullptr ? Failure::failed : known->failure()};
}

void note_ok(Checkup& checkup, const std::string& name, const std::string& message) {
  checkup.findings.push_back({name, Finding::Verdict::ok, message});
}

void note_warning(Checkup& checkup, const std::string& name, const std::string& message,
                  const std::string& mend) {
  checkup.findings.push_back({name, Finding::Verdict::warning, message, mend});
}

void note_failure(Checkup& checkup, const std::string& name, const std::string& message,
                  const std::string& mend) {
  checkup.findings.push_back({name, Finding::Verdict::failed, message, mend});
}

std::vector<Finding> run_checks(Context& context) {
  Checkup checkup{context};
  for (const Check& check : kChecks) {
    try {
      check.run(checkup, check.name);
    } catch (const std::exception& error) {
      checkup.findings.push_back(failed_check(check.name, error, check.mend));
    }
  }
  return std::move(checkup.findings);
}

}  // namespace outbox::cli
