#include "cli/commands/reviewers/log_verify.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "engine/chain_folder.h"
#include "store/chain_verify.h"

namespace outbox::cli {
namespace {

struct OutsideHeads {
  std::map<chain::Head, std::string> sources;  // where each comes from
  std::set<chain::Head> accepted;
  std::optional<std::string> folder_problem;  // why the state folder wasn't read
};

std::set<chain::Head> heads_in_option(const Context& context, const std::string& option) {
  std::set<chain::Head> heads;
  for (const std::string& text : context.values(option)) {
    const auto head = chain::Head::parse(trim(text));
    if (!head)
      throw BadInput("--{} takes a link's number, a colon and 64 hex digits, not \"{:.100}\"", option, text);
    heads.insert(*head);
  }
  return heads;
}

// Only the dispatcher's user can read the state folder, so it is no error for another to lack its heads. For
// whoever can list it, a damaged file is one.
OutsideHeads read_outside_heads(Context& context) {
  OutsideHeads heads;
  for (const chain::Head& head : heads_in_option(context, "head")) heads.sources[head] = "--head";
  std::string state_dir;
  try {
    state_dir = context.state_dir();
  } catch (const Error& error) {
    if (context.named_config_path()) throw;
    heads.folder_problem = error.what();
    return heads;
  }
  const engine::ChainFolder folder(state_dir);
  if (access(folder.path().c_str(), R_OK) != 0) {
    heads.folder_problem = fmt::format("cannot list {}: {}", folder.path(), std::strerror(errno));
    return heads;
  }
  engine::ChainFolder::Content content = folder.read();
  for (const auto& [id, head] : content.latest)
    heads.sources[head] = fmt::format("{}/head-{}", folder.path(), id);
  for (const auto* kept : {&content.lost, &content.accepted}) {
    for (const chain::Head& head : *kept) heads.sources.try_emplace(head, folder.path());
  }
  heads.accepted = std::move(content.accepted);
  return heads;
}

Json heads_as_json(const OutsideHeads& outside, const store::ChainReport& report) {
  std::map<chain::Head, std::string> sources = outside.sources;
  for (const chain::Head& head : report.missing_heads) sources.try_emplace(head, "a dispatcher's report");
  Json heads = Json::array();
  for (const auto& [head, source] : sources) {
    const char* verdict = outside.accepted.contains(head) ? "accepted" : "missing";
    heads.push_back(Json::object({{"head", head.text()},
                                  {"source", source},
                                  {"verdict", report.missing_heads.contains(head) ? verdict : "found"}}));
  }
  return heads;
}

Json verification_as_json(const OutsideHeads& outside, const store::ChainReport& report) {
  Json problems = Json::array();
  for (const store::ChainProblem& problem : report.problems) {
    problems.push_back(Json::object({{"kind", problem.kind},
                                     {"event", problem.event},
                                     {"link", problem.link},
                                     {"message", problem.message}}));
  }
  const bool has_heads = std::ranges::includes(outside.accepted, report.missing_heads);
  return Json::object({{"ok", report.problem_count == 0 && has_heads},
                       {"head", report.head.number > 0 ? Json(report.head.text()) : Json()},
                       {"chained", report.chained},
                       {"unchained", report.unchained},
                       {"unchained_since", report.unchained_since},
                       {"blanked", report.blanked},
                       {"blanked_unchained", report.blanked_unchained},
                       {"problem_count", report.problem_count},
                       {"problems", problems},
                       {"outside_heads", heads_as_json(outside, report)},
                       {"state_folder_problem", outside.folder_problem},
                       {"restore", has_heads ? Json() : report.restore},
                       {"read", report.read_tables ? "tables" : "views"}});
}

void print_outside_heads(const Json& result) {
  bool any_found = false;
  bool any_missing = false;
  for (const Json& head : result["outside_heads"].items()) {
    const std::string verdict = head["verdict"].text();
    any_found |= verdict == "found";
    any_missing |= verdict == "missing";
    print_line("The chain {} the head {}, from {}.{}", verdict == "found" ? "has" : "lacks",
               head["head"].text(), head["source"].text(),
               verdict == "accepted" ? " An operator has accepted that." : "");
  }
  if (const Json& restore = result["restore"]; !restore.is_null()) {
    print_line("The latest restore in the log is event {}, at {}.", restore["event"].text(),
               local_time(restore["at"]));
  }
  if (any_missing) {
    print_line(
        "The database was restored, or its log was rewritten or cut short: nothing in the database can prove "
        "which. "
        "If you know of a restore, record that with --accept HEAD.");
  } else if (!any_found) {
    print_line(
        "No head from outside the database was found in the chain, so a rewritten chain would pass: give one "
        "with --head.");
  }
  if (const Json& problem = result["state_folder_problem"]; !problem.is_null())
    print_line("The state folder wasn't read: {}", problem.text());
}

void print_verification(const Json& result) {
  for (const Json& problem : result["problems"].items()) print_line(problem["message"].text());
  if (const auto more = result["problem_count"].integer() - std::ssize(result["problems"].items()); more > 0)
    print_line("There are {} more such findings.", more);
  print_line("{} event(s) are chained{}.", result["chained"].text(),
             result["head"].is_null() ? "" : ", up to the head " + result["head"].text());
  if (result["unchained"] != Json(0)) {
    const Json& since = result["unchained_since"];
    print_line("{} event(s) aren't chained yet{}.", result["unchained"].text(),
               since.is_null() ? "" : ", the oldest from " + local_time(since));
  }
  if (result["blanked"] != Json(0))
    print_line("{} event(s) were blanked by an erasure.", result["blanked"].text());
  if (result["blanked_unchained"] != Json(0)) {
    print_line("{} event(s) were blanked by an erasure that isn't chained yet.",
               result["blanked_unchained"].text());
  }
  print_outside_heads(result);
  if (result["read"] == "views")
    print_line("This login read the log through views, which the database's owner could have replaced.");
  print_line(result["ok"].boolean() ? "The log verifies." : "The log does not verify.");
}

}  // namespace

int verify_log(Context& context) {
  const std::set<chain::Head> accepting = heads_in_option(context, "accept");
  store::Connection database = context.connect();
  OutsideHeads outside = read_outside_heads(context);
  std::set<chain::Head> heads;
  for (const auto& [head, source] : outside.sources) heads.insert(head);
  const store::ChainReport report = store::verify_chain(database, heads);
  for (const chain::Head& head : accepting) {
    // A head that is accepted while the chain has it would vouch for nothing from then on.
    if (!report.missing_heads.contains(head))
      throw BadInput("--accept takes a head that --verify says the chain lacks, and {} is none", head.text());
    engine::ChainFolder(context.state_dir()).add_accepted(head);
    outside.accepted.insert(head);
  }
  const Json result = verification_as_json(outside, report);
  context.json() ? print_json(result) : print_verification(result);
  return result["ok"].boolean() ? 0 : static_cast<int>(Failure::failed);
}

}  // namespace outbox::cli
