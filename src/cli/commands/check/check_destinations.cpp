// The checks that reach out to destinations and their lookups.
#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "cli/commands/check/check_state.h"
#include "core/bounces.h"
#include "core/text.h"
#include "core/tool_server.h"
#include "engine/probes.h"
#include "mcp/tool_names.h"
#include "store/lookups.h"

namespace outbox::cli {
namespace {

// A misspelt name in `writes` or `keys` leaves its tool without what the setting was to give it.
std::vector<std::string> unmatched_tool_names(const Destination& destination) {
  ToolServer* server = destination.sender->tool_server();
  if (server == nullptr || std::ranges::any_of(destination.secrets, &Secret::spends_refresh_token)) return {};
  return mcp_client::unmatched_names(destination.description.shape["tools"], server->list_tools());
}

Finding probe_destination(const Destination& destination, const std::string& name) {
  if (!unreadable_secrets(destination, name).empty()) {
    return {name, Finding::Verdict::warning, "not tried, because a secret can't be read",
            "Follow the advice under \"secrets\", and check again."};
  }
  try {
    const std::string proved = destination.sender->check();
    const std::vector<std::string> unmatched = unmatched_tool_names(destination);
    if (unmatched.empty()) return {name, Finding::Verdict::ok, proved};
    return {name, Finding::Verdict::warning, fmt::format("{}; but {}", proved, join(unmatched, ", and ")),
            fmt::format("Correct or remove each such name in [destinations.{}].", destination.name)};
  } catch (const std::exception& error) {
    return failed_check(name, error,
                        fmt::format("See that the server is up, and that [destinations.{}] has the right "
                                    "url or command, TLS settings and credentials.",
                                    destination.name));
  }
}

Finding probe_mailbox(const Destination& destination, const std::string& name) {
  try {
    return {name, Finding::Verdict::ok, destination.bounces->check()};
  } catch (const std::exception& error) {
    return failed_check(name, error,
                        fmt::format("Mail still leaves, but no bounce is noticed. See that "
                                    "[destinations.{}.bounces] has the right url, ca_file and credentials.",
                                    destination.name));
  }
}

// A wrong "no" sends twice, so a lookup has to find what is known to have arrived.
Finding try_lookup(const Destination& destination, const std::optional<store::SentAction>& sent,
                   const std::string& on_record, const std::string& name) {
  if (!on_record.empty()) {
    return {
        name, Finding::Verdict::failed, on_record,
        fmt::format("Correct the lookup of [destinations.{}], and reload the dispatcher. If the receiver has "
                    "deleted that action, erase it here, and reload.",
                    destination.name)};
  }
  if (!sent) {
    return {name, Finding::Verdict::warning, "not tried, because nothing has been sent there yet",
            "Send one action, and check again."};
  }
  const outbox::Finding found = engine::ask_about_sent(destination, *sent);
  const std::string subject =
      fmt::format("{}, the latest action that was sent", Json(sent->action.key).dump());
  if (found.answer == Answer::yes) return {name, Finding::Verdict::ok, "it finds " + subject};
  if (found.answer == Answer::none &&
      std::ranges::any_of(destination.lookup->query.secrets, &Secret::spends_refresh_token)) {
    return {name, Finding::Verdict::warning, "not tested: " + found.error,
            "The active dispatcher tests the lookup by itself, and a wrong one then shows here."};
  }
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

}  // namespace

// Probes them in parallel, so that several dead destinations cost only one timeout.
void check_destinations(CheckState& state, const std::string& name) {
  if (state.config == nullptr) return;
  std::vector<std::future<Finding>> answers;
  answers.reserve(state.config->destinations.size());
  for (const Destination& destination : state.config->destinations) {
    answers.push_back(std::async(std::launch::async, probe_destination, std::cref(destination),
                                 fmt::format("{} {}", name, destination.name)));
  }
  for (auto& answer : answers) state.findings.push_back(answer.get());
}

void check_mailboxes(CheckState& state, const std::string& name) {
  if (state.config == nullptr) return;
  std::vector<std::future<Finding>> answers;
  for (const Destination& destination : state.config->destinations) {
    if (!destination.bounces) continue;
    answers.push_back(std::async(std::launch::async, probe_mailbox, std::cref(destination),
                                 fmt::format("{} {}", name, destination.name)));
  }
  for (auto& answer : answers) state.findings.push_back(answer.get());
}

void check_lookups(CheckState& state, const std::string& name) {
  if (state.config == nullptr || !state.database || !state.schema_is_current) return;
  std::vector<std::future<Finding>> answers;
  for (const Destination& destination : state.config->destinations) {
    if (!destination.lookup) continue;
    answers.push_back(std::async(std::launch::async, try_lookup, std::cref(destination),
                                 store::latest_sent(*state.database, destination.name),
                                 store::lookup_wrong(*state.database, destination.name),
                                 fmt::format("{} {}", name, destination.name)));
  }
  for (auto& answer : answers) state.findings.push_back(answer.get());
}

}  // namespace outbox::cli
