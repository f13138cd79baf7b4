#include "cli/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <optional>

#include "config/config.h"
#include "core/text.h"
#include "store/health.h"
#include "store/migrate.h"

namespace outbox::cli {
namespace {

// What the checks have learnt so far. Each passes over what an earlier one couldn't provide.
struct Checkup {
  Context& context;
  const Config* config = nullptr;
  std::optional<store::Connection> database;
  bool schema_is_current = false;
  std::vector<Finding> findings;
};

struct Check {
  const char* name;
  void (*run)(Checkup& checkup, const std::string& name);
  // What to do when `run` throws.
  const char* mend;
};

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

void check_config(Checkup& checkup, const std::string& name) {
  const auto path = checkup.context.config_path();
  if (!path) {
    return note_warning(checkup, name, "there is no config file, so no destination was checked",
                        "Name one with --config FILE or OUTBOX_CONFIG.");
  }
  checkup.config = &checkup.context.config();
  if (checkup.config->destinations.empty()) {
    return note_warning(checkup, name, *path + " has no destinations",
                        "Add a [destinations.NAME] table for each place to send to.");
  }
  note_ok(checkup, name, *path + " is valid");
}

// Those that can't be read, as findings.
std::vector<Finding> unreadable_secrets(const Destination& destination, const std::string& name) {
  std::vector<Finding> findings;
  for (const auto& secret : destination.secrets) {
    try {
      secret->value();
    } catch (const Error& error) {
      findings.push_back(failed_check(
          name, error, "Provide it, and run the check as the dispatcher's user, with its environment."));
    }
  }
  return findings;
}

void check_secrets(Checkup& checkup, const std::string& name) {
  if (checkup.config == nullptr || checkup.config->destinations.empty()) return;
  const std::size_t before = checkup.findings.size();
  for (const Destination& destination : checkup.config->destinations) {
    std::ranges::move(unreadable_secrets(destination, name), std::back_inserter(checkup.findings));
  }
  if (checkup.findings.size() == before) note_ok(checkup, name, "all can be read");
}

void check_database(Checkup& checkup, const std::string& name) {
  const bool config_is_bad = checkup.config == nullptr && checkup.context.config_path();
  std::string url;
  try {
    url = checkup.context.database_url();
  } catch (const Error&) {
    if (config_is_bad) return;  // the URL may be in it, and its fault has been reported
    throw;
  }
  const store::Server server = store::describe_server(checkup.database.emplace(url));
  if (server.read_only) {
    throw Error(Failure::failed, fmt::format("{} is read-only: a standby, or set to be", server.database));
  }
  note_ok(
      checkup, name,
      fmt::format("connected to {} as {} (PostgreSQL {})", server.database, server.login, server.version));
  if (!server.fsync) {
    note_warning(checkup, name, "fsync is off: after a power cut, a call that was sent may go again",
                 "Set fsync = on in postgresql.conf.");
  }
}

void check_schema(Checkup& checkup, const std::string& name) {
  if (!checkup.database) return;
  store::require_current_schema(*checkup.database);
  checkup.schema_is_current = true;
  note_ok(checkup, name, fmt::format("version {}, as this program expects", store::schema_version()));
}

void check_cluster(Checkup& checkup, const std::string& name) {
  if (!checkup.database || !checkup.schema_is_current) return;
  const auto others = store::other_outboxes(*checkup.database);
  if (others.empty()) return note_ok(checkup, name, "no other outbox shares it");
  note_warning(checkup, name,
               fmt::format("there is also an outbox in {}: roles span a cluster, so a reviewer there is one "
                           "here too",
                           join(others, ", ")),
               "Give each outbox a cluster of its own, or REVOKE CONNECT on each database FROM PUBLIC and "
               "grant it only to that outbox's logins.");
}

void check_published(Checkup& checkup, const std::string& name) {
  if (!checkup.database || !checkup.schema_is_current) return;
  if (checkup.config == nullptr || checkup.config->destinations.empty()) return;
  const auto differences =
      store::unpublished_changes(*checkup.database, published(checkup.config->destinations));
  if (differences.empty()) return note_ok(checkup, name, "the database has the config's destinations");
  note_warning(checkup, name, join(differences, "; "),
               "Restart `outbox run` with this config, or run `outbox migrate`: both publish it.");
}

Finding reach_destination(const Destination& destination, const std::string& name) {
  if (!unreadable_secrets(destination, name).empty()) {
    return {name, Finding::Verdict::warning, "not tried, because a secret can't be read",
            "Mend the secret, and check again."};
  }
  try {
    return {name, Finding::Verdict::ok, destination.sender->check()};
  } catch (const std::exception& error) {
    return failed_check(name, error,
                        fmt::format("See that the server is up, and that [destinations.{}] has the right "
                                    "url, TLS settings and credentials.",
                                    destination.name));
  }
}

// All at once, so that dead destinations cost one timeout between them.
void check_destinations(Checkup& checkup, const std::string& name) {
  if (checkup.config == nullptr) return;
  std::vector<std::future<Finding>> answers;
  answers.reserve(checkup.config->destinations.size());
  for (const Destination& destination : checkup.config->destinations) {
    answers.push_back(std::async(std::launch::async, reach_destination, std::cref(destination),
                                 fmt::format("{} {}", name, destination.name)));
  }
  for (auto& answer : answers) checkup.findings.push_back(answer.get());
}

// A wrong "no" sends twice, so a lookup has to find what is known to have arrived.
Finding try_lookup(const Destination& destination, Probe& probe, const Json& sent, const std::string& name) {
  if (sent.is_null()) {
    return {name, Finding::Verdict::warning, "not tried, because nothing has been sent there yet",
            "Send one action, and check again."};
  }
  Action action{.key = sent["key"].string(),
                .id = sent["id"].string(),
                .destination = destination.name,
                .payload = sent["payload"],
                .addresses = sent["addresses"]};
  action.id =
      sent["reference"].is_null() ? destination.sender->reference(action) : sent["reference"].string();
  outbox::Finding found;
  try {
    found = probe.ask(action);
  } catch (const std::exception& error) {
    found.error = error.what();
  }
  const std::string subject = fmt::format("{}, the latest action that was sent", Json(action.key).dump());
  if (found.answer == Answer::yes) return {name, Finding::Verdict::ok, "it finds " + subject};
  if (found.answer == Answer::none) {
    return {name, Finding::Verdict::warning, fmt::format("no answer about {}: {}", subject, found.error),
            "While it gives no answer, doubts are left to a person, and with before_send nothing leaves."};
  }
  return {name, Finding::Verdict::failed,
          fmt::format("it answers no about {}: a wrong no sends an action twice", subject),
          fmt::format("Correct the lookup of [destinations.{}], unless the receiver has since deleted that "
                      "action, or doesn't list it yet.",
                      destination.name)};
}

void check_lookups(Checkup& checkup, const std::string& name) {
  if (checkup.config == nullptr || !checkup.database || !checkup.schema_is_current) return;
  std::vector<std::future<Finding>> answers;
  for (const Destination& destination : checkup.config->destinations) {
    if (!destination.lookup) continue;
    answers.push_back(std::async(std::launch::async, try_lookup, std::cref(destination),
                                 std::ref(*destination.lookup->probe),
                                 store::latest_sent(*checkup.database, destination.name),
                                 fmt::format("{} {}", name, destination.name)));
  }
  for (auto& answer : answers) checkup.findings.push_back(answer.get());
}

constexpr const char* kMendLogin = "Run the check with the owner's or the dispatcher's login.";

constexpr Check kChecks[] = {
    {"config", check_config, "Correct the file, and check again."},
    {"secrets", check_secrets, "Correct the secret's source."},
    {"database", check_database,
     "See that PostgreSQL is up, and that --database, OUTBOX_DATABASE_URL or the config's database.url "
     "names the primary, with the right login."},
    {"schema", check_schema,
     "Run the newest `outbox migrate` as the database's owner, and use a login from `outbox login create`."},
    {"cluster", check_cluster, kMendLogin},
    {"published", check_published, kMendLogin},
    {"destination", check_destinations, "Check again."},
    {"lookup", check_lookups, kMendLogin},
};

}  // namespace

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
