#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "core/text_file.h"
#include "os/descriptor.h"
#include "smtp/bounces/report.h"
#include "store/bounces.h"

namespace outbox::cli {
namespace {

// The rest is read too, since some mail servers take a pipe that closes early for a failure.
std::string read_start_of_mail() {
  std::string mail;
  while (true) {
    const std::string piece = os::read_some(STDIN_FILENO, "standard input");
    if (piece.empty()) return mail;
    if (mail.size() < smtp::kReportBytes) mail += piece;
  }
}

// A mail server gives bytes in any charset. Only a person's saved copy can be in UTF-16.
std::string without_utf16(const std::string& mail) {
  const bool is_utf16 = mail.starts_with("\xFF\xFE") || mail.starts_with("\xFE\xFF");
  return is_utf16 ? decode_text_file(mail, "standard input") : mail;
}

// Only a notice, since a mail server's pipe gives one mail in this form, whose text may have such a line.
void warn_of_mbox(std::string_view mail) {
  if (mail.starts_with("From ") && mail.find("\nFrom ") != std::string_view::npos) {
    print_notice(
        "this looks like an mbox file, and only its first mail is read: split it, as `formail -s` does");
  }
}

Json take_report(Context& context) {
  const std::string mail = without_utf16(read_start_of_mail());
  warn_of_mbox(mail);
  const std::optional<BounceReport> report = smtp::read_report(mail);
  if (!report) {
    return Json::object({{"outcome", "no_report"},
                         {"key", nullptr},
                         {"message", "This mail is no delivery report and no complaint."}});
  }
  store::Connection database = context.connect();
  return store::record_report(database, *report, context.value("destination"));
}

int run_bounce(Context& context) {
  Json answer;
  try {
    answer = take_report(context);
  } catch (const std::exception& error) {
    // On any other status a mail server drops the report, since it has no sender to return it to.
    throw Busy(std::string(error.what()));
  }
  context.json() ? print_json(answer) : print_line(answer["message"].text());
  return 0;
}

}  // namespace

Command bounce_command() {
  return {.name = "bounce",
          .summary = "Read a delivery report or a complaint from standard input",
          .details =
              "It is meant for a mail server's pipe, with a login that has the role bounces. The exit status "
              "is 0 for any mail, also one that is no report or is about no mail of this outbox. It is 75 if "
              "the report couldn't be recorded, so that the server keeps it and tries again.",
          .options = {{"destination", "NAME", "Count it only if this destination sent the mail"}},
          .examples = {"outbox bounce --destination email < report.eml"},
          .run = run_bounce};
}

}  // namespace outbox::cli
