#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/output.h"
#include "cli/table.h"
#include "core/crypto.h"
#include "core/text.h"
#include "store/reports.h"

namespace outbox::cli {
namespace {

void print_field(std::string_view label, const std::string& value) {
  if (!value.empty()) print_line(fmt::format("{:<12} {}", std::string(label) + ":", value));
}

// The bar marks each line as the agent's or the provider's, so that none can pose as ours.
void print_quoted(std::string_view title, std::string_view text) {
  print_lines(fmt::format("\n{}:", title));
  const std::string plain = replace_all(replace_all(text, "\r\n", "\n"), "\t", "    ");
  for (const std::string_view line : split(plain, '\n')) print_line(fmt::format("  | {}", line));
}

std::string attachment_summary(const Json& attachment) {
  const std::string type = attachment["content_type"].text();
  return fmt::format("{} ({}{} bytes)", attachment["filename"].text(), type.empty() ? "" : type + ", ",
                     from_base64(attachment["content_base64"].text()).value_or("").size());
}

void print_mail(const Json& mail) {
  print_line();
  for (const auto& [name, label] : {std::pair("from", "From"),
                                    {"to", "To"},
                                    {"cc", "Cc"},
                                    {"bcc", "Bcc"},
                                    {"reply_to", "Reply-To"},
                                    {"subject", "Subject"},
                                    {"in_reply_to", "In-Reply-To"},
                                    {"references", "References"}}) {
    print_field(label, in_one_line(mail[name]));
  }
  for (const auto& [name, value] : mail["headers"].members())
    print_field("Header", name + ": " + value.text());
  for (const Json& attachment : mail["attachments"].items())
    print_field("Attachment", attachment_summary(attachment));
  // Both parts: a recipient may see either, and they needn't agree.
  if (!mail["text"].is_null()) print_quoted("Text", mail["text"].text());
  if (!mail["html"].is_null()) print_quoted("HTML", mail["html"].text());
}

void print_overview(const Json& action, const Json& now) {
  const std::string situation = situation_of(action, now);
  print_field("Key", action["key"].text());
  print_field("State", action["state"].text() + (situation.empty() ? "" : " (" + situation + ")"));
  print_field("Destination", action["destination"].text());
  print_field("Revision", action["revision"].text());
  print_field("Queued", fmt::format("{} by {}", local_time(action["created_at"]), action["agent"].text()));
  print_field("Run", action["run"].text());
  print_field("Reason", action["reason"].text());
  if (action["state"] == "held" || action["state"] == "retrying")
    print_field("Release", local_time(action["release_at"]));
  print_field("Expires", local_time(action["expires_at"]));
  print_field("Waits for", in_one_line(action["blocked_by"]));
  print_field("In doubt", local_time(action["doubt_since"]));
  print_field("Sent", local_time(action["sent_at"]));
  print_field("Settled by", action["settled_by"].text());
  if (action["state"] == "needs_approval") print_field("Error", action["error"].text());
  for (const Json& warning : action["warnings"].items()) print_field("Warning", warning.text());
  for (const Json& flag : action["flags"].items()) {
    print_field("Flag", fmt::format("{}: {}", flag["code"].text(), flag["message"].text()));
  }
}

void print_doubt(const Json& doubt) {
  if (doubt.is_null()) return;
  print_line();
  print_line(doubt["summary"].text());
  print_field("  What", doubt["what"].text());
  std::string left = local_time(doubt["left_at"]);
  if (doubt["calls"].integer() > 1) {
    left += fmt::format(" ({} calls under one id, the last at {})", doubt["calls"].text(),
                        local_time(doubt["last_left_at"]));
  }
  print_field("  Left", left);
  print_field("  " + doubt["reference_name"].text(), doubt["reference"].text());
  print_field("  Why", doubt["why"].text());
  print_field("  Look", doubt["where"].text());
  for (const Json& step : doubt["commands"].items()) {
    print_line(fmt::format("  {:<33} {}", step["when"].text() + ":", step["command"].text()));
  }
}

// The names of the members that differ.
std::string changed_members(const Json& before, const Json& after) {
  if (!before.is_object() || !after.is_object()) return "";
  std::vector<std::string> names;
  for (const auto& [name, value] : after.members()) {
    if (before[name] != value) names.push_back(name);
  }
  for (const auto& [name, value] : before.members()) {
    if (after.find(name) == nullptr) names.push_back(name);
  }
  return join(names, ", ");
}

void print_revisions(const Json::Array& revisions) {
  if (revisions.size() < 2) return;
  Table table({{"REVISION"}, {"AT"}, {"BY"}, {"CHANGED"}});
  for (std::size_t i = 0; i < revisions.size(); ++i) {
    const Json& revision = revisions[i];
    table.add({revision["revision"].text(), local_time(revision["at"]), revision["actor"].text(),
               i == 0 ? "" : changed_members(revisions[i - 1]["payload"], revision["payload"])});
  }
  print_line();
  table.print();
}

// Not a table: a person who settles a doubt needs the reference and the error whole.
void print_attempts(const Json::Array& attempts) {
  for (const Json& attempt : attempts) {
    print_line();
    print_field(
        "Attempt " + attempt["number"].text(),
        fmt::format("{}, revision {}", attempt["outcome"].is_null() ? "in flight" : attempt["outcome"].text(),
                    attempt["revision"].text()));
    print_field("  Left", local_time(attempt["passed_at"]));
    print_field("  Ended", local_time(attempt["finished_at"]));
    print_field("  Reference", attempt[attempt["reference"].is_null() ? "provider_key" : "reference"].text());
    print_field("  Error", attempt["error"].text());
  }
}

void print_history(const Json::Array& events) {
  Table table({{"HISTORY"}, {"EVENT"}, {"BY"}, {"DETAIL", 16}});
  for (const Json& event : events) {
    table.add(
        {local_time(event["at"]), event["type"].text(), event["actor"].text(), in_one_line(event["detail"])});
  }
  print_line();
  table.print();
}

void print_inspection(const Json& report) {
  const Json& action = report["action"];
  print_overview(action, report["now"]);
  print_doubt(report["doubt"]);
  if (report["kind"] == "smtp") {
    print_mail(action["payload"]);
  } else {
    print_quoted("Payload", action["payload"].pretty());
  }
  if (!action["result"].is_null()) print_quoted("Result", action["result"].pretty());
  print_revisions(report["revisions"].items());
  print_attempts(report["attempts"].items());
  print_history(report["events"].items());
}

}  // namespace

Command show_command() {
  return {
      .name = "show",
      .audience = Audience::reviewers,
      .summary = "Show one action with its revisions, attempts and history",
      .arguments = {{"KEY", "The action's key"}},
      .examples = {"outbox show welcome-client-17",
                   "outbox show welcome-client-17 --json | jq .action.payload"},
      .run =
          [](Context& context) {
            store::Connection database = context.connect();
            const Json report = store::inspect(database, context.required("KEY"));
            context.json() ? print_json(report) : print_inspection(report);
            return 0;
          },
  };
}

}  // namespace outbox::cli
