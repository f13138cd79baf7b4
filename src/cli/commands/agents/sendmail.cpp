// Stands in for sendmail, so it is quiet when all is well, and its exit statuses are those of sysexits.h.
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands/agents/sendmail_flags.h"
#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "os/descriptor.h"
#include "smtp/submitted/address_list.h"
#include "smtp/submitted/submission.h"
#include "store/actions.h"
#include "store/mail_destinations.h"

namespace outbox::cli {
namespace {

constexpr std::size_t kMostMailBytes = 64 << 20U;

// With `dot_ends`, it reads no further than a line that holds only a dot. The last line gets its line break.
std::string read_piped_mail(bool dot_ends) {
  std::string mail;
  std::size_t line_start = 0;
  for (bool has_ended = false; !has_ended;) {
    std::size_t at = mail.size();
    mail += os::read_some(STDIN_FILENO, "standard input");
    if (mail.size() > kMostMailBytes) throw BadInput("the mail has more than 64 MiB");
    has_ended = mail.size() == at;
    if (has_ended && line_start < at) mail += '\n';
    for (; (at = mail.find('\n', at)) != std::string::npos; line_start = ++at) {
      const std::string_view line = std::string_view(mail).substr(line_start, at - line_start);
      if (dot_ends && (line == "." || line == ".\r")) return mail.substr(0, line_start);
    }
  }
  return mail;
}

// Each argument may be a list, with names.
std::vector<smtp::Mailbox> given_mailboxes(const Context& context, const std::string& name,
                                           std::string_view place) {
  std::vector<smtp::Mailbox> all;
  for (const std::string& list : context.values(name)) {
    if (list == "<>") continue;
    std::ranges::move(smtp::mailboxes_of(smtp::parse_address_list(list, place)), std::back_inserter(all));
  }
  return all;
}

smtp::SubmittedEnvelope given_envelope(const Context& context) {
  const auto senders = given_mailboxes(context, "from", "the sender");
  if (senders.size() > 1) throw BadInput("the sender must be one address");
  smtp::SubmittedEnvelope envelope{
      .sender = senders.empty() ? "" : senders.front().address,
      .recipients = texts_of(given_mailboxes(context, "RECIPIENT", "a recipient"), &smtp::Mailbox::address)};
  if (envelope.recipients.empty() && !context.has("read-recipients")) {
    throw BadInput("no recipient: name one, or pass -t to take them from the mail's headers");
  }
  return envelope;
}

void require_domains(const std::vector<std::string>& recipients) {
  for (const std::string& address : recipients) {
    if (!smtp::domain_of(address).empty()) continue;
    throw BadInput(
        "the recipient \"{}\" has no domain, and Outbox has no local mailboxes or aliases: give a whole "
        "address (for cron, in MAILTO)",
        address);
  }
}

std::string chosen_mail_destination(const Context& context, store::Connection& database) {
  const std::vector<std::string> all = store::mail_destinations(database);
  if (all.empty()) throw BadInput("no destination takes mail from this database login");
  const auto wanted = context.option_or_variable("destination", "OUTBOX_DESTINATION");
  if (!wanted && all.size() > 1) {
    throw BadInput("several destinations take mail, so pick one with --destination or OUTBOX_DESTINATION: {}",
                   join(all, ", "));
  }
  if (wanted && std::ranges::count(all, *wanted) == 0) {
    throw BadInput("\"{}\" is not among the destinations that take mail from this login: {}", *wanted,
                   join(all, ", "));
  }
  return wanted.value_or(all.front());
}

// `if_bad` is the status for bad input at the step that failed. What may pass by itself is EX_TEMPFAIL:
// trying again is safe even if the mail was queued, since it is then a duplicate.
int sendmail_status(const Error& error, int if_bad) {
  const auto* refusal = dynamic_cast<const store::SqlError*>(&error);
  if (refusal != nullptr && refusal->sqlstate() == "42501") return EX_NOPERM;
  return error.failure() == Failure::bad_input || error.failure() == Failure::too_late ? if_bad : EX_TEMPFAIL;
}

int run_sendmail(Context& context) {
  int if_bad = EX_USAGE;
  try {
    smtp::SubmittedEnvelope envelope = given_envelope(context);
    if_bad = EX_DATAERR;
    const std::string mail = read_piped_mail(!context.has("ignore-dots"));
    if (context.has("read-recipients"))
      std::ranges::move(smtp::header_recipients(mail), std::back_inserter(envelope.recipients));
    if_bad = EX_NOUSER;
    require_domains(envelope.recipients);
    if_bad = EX_CONFIG;
    store::Connection database = context.connect();
    const std::string destination = chosen_mail_destination(context, database);
    const smtp::DefaultSender defaults{
        .name = context.value("full-name").value_or(""),
        .address = database.text("SELECT shape ->> 'sender' FROM outbox.destinations WHERE name = $1",
                                 {destination})};
    if_bad = EX_DATAERR;
    Json arguments = smtp::read_submission(mail, envelope, defaults);
    arguments.set("destination", destination);
    if (arguments["run"].is_null()) arguments.set("run", context.run_name());
    const Json receipt = store::submit(database, arguments);
    if (context.json() || context.has("verbose")) print_receipt(context, receipt);
    if (receipt["differs"] == true) {
      print_notice("this mail was not queued, since its key {} already names another", receipt["key"].dump());
    }
    return EX_OK;
  } catch (const Error& error) {
    return report_failure(error, sendmail_status(error, if_bad), context.json());
  }
}

}  // namespace

Command sendmail_command() {
  return {
      .name = "sendmail",
      .summary = "Queue the mail on standard input, as sendmail would send it",
      .details =
          "The program does the same when it is run under the name sendmail. Without the header "
          "X-Outbox-Key, the "
          "mail's content names the work. It also takes -oi for -i, -r for -f, and -bm, and ignores the "
          "flags that "
          "tune a mail server, such as -B, -N, -R, -V and any other -o. It prints nothing on success. Exit "
          "status: "
          "0 queued or duplicate, 64 bad usage, 65 the mail is refused, 67 a recipient has no domain, 75 try "
          "again "
          "later, 77 not allowed, 78 no database or destination is set.",
      .arguments = {{.name = "RECIPIENT",
                     .help = "Who gets the mail; any number",
                     .required = false,
                     .repeated = true}},
      .options = {{.name = "read-recipients",
                   .help = "Add the addresses of To, Cc and Bcc to the recipients",
                   .letter = 't'},
                  {.name = "ignore-dots",
                   .help = "Don't end the mail at a line that holds only a dot",
                   .letter = 'i'},
                  {.name = "from",
                   .value = "ADDRESS",
                   .help = "The sender, if the mail has no From header",
                   .letter = 'f'},
                  {.name = "full-name",
                   .value = "NAME",
                   .help = "The sender's name, if the mail has no From header",
                   .letter = 'F'},
                  {.name = "verbose", .help = "Show the receipt", .letter = 'v'},
                  {"destination", "NAME", "Needed if several take mail (or OUTBOX_DESTINATION)"}},
      .examples = {R"(printf 'To: kim@example.com\nSubject: Hi\n\nHello\n' | outbox sendmail -t -i)",
                   "outbox sendmail --destination email -i kim@example.com < mail.eml"},
      .run = run_sendmail,
      .respell = with_sendmail_flags_spelt_out,
      .usage_status = EX_USAGE,
  };
}

}  // namespace outbox::cli
