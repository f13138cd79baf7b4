#include "smtp/submitted/submission.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "smtp/headers.h"
#include "smtp/submitted/address_list.h"
#include "smtp/submitted/body.h"
#include "smtp/submitted/decoding.h"

namespace outbox::smtp {
namespace {

constexpr std::string_view kOutboxPrefix = "x-outbox-";

// Scripts repeat these headers by mistake, and readers then show them all.
AddressList addresses_in(const Entity& mail, std::string_view name) {
  AddressList all;
  for (const auto& [each, value] : mail.headers()) {
    if (ascii_lower(each) != ascii_lower(name)) continue;
    std::ranges::move(parse_address_list(value, mail.place_of(name)), std::back_inserter(all));
  }
  return all;
}

std::string_view local_part_of(std::string_view address) {
  return address.substr(0, address.rfind('@'));
}

// The same for each spelling of an address. Throws if the database could read it as anything but one address.
std::string recipient_identity(const std::string& address) {
  const std::string wire = wire_address(to_utf8(address, "", "a recipient's address"));
  const std::string local = replace_all(replace_all(local_part_of(wire), "\\\\", ""), "\\\"", "");
  const std::string_view domain = domain_of(wire);
  const bool is_quoted = local.starts_with('"') && local.find('"', 1) == local.size() - 1;
  if ((!is_quoted && local.find_first_of("\"();:@") != std::string::npos) ||
      domain.find_first_of(domain.starts_with('[') ? "\"();" : "\"();:") != std::string_view::npos) {
    throw BadInput("the recipient \"{}\" is not one address", printable(address));
  }
  return ascii_lower(wire);
}

// Only the envelope's addresses become recipients. A header that says anything else is kept beside them.
void add_recipients(const Entity& mail, const SubmittedEnvelope& envelope, Json& payload) {
  if (envelope.recipients.empty()) {
    throw BadInput("the mail has no recipient{}",
                   mail.headers().empty() ? ", and no headers: they must begin on its first line" : "");
  }
  std::map<std::string, std::string> recipients;
  for (const std::string& address : envelope.recipients)
    recipients.emplace(recipient_identity(address), address);
  std::map<std::string, std::string> blind = recipients;
  for (const char* name : {"To", "Cc"}) {
    const AddressList list = addresses_in(mail, name);
    bool says_more =
        std::ranges::any_of(list, [](const ListedAddress& entry) { return entry.group.has_value(); });
    Json named;
    for (Mailbox& mailbox : mailboxes_of(list)) {
      const auto found = domain_of(mailbox.address).empty()
                             ? recipients.end()
                             : recipients.find(ascii_lower(wire_address(mailbox.address)));
      const bool is_exact =
          found != recipients.end() && local_part_of(found->second) == local_part_of(mailbox.address);
      says_more = says_more || !is_exact;
      if (found == recipients.end()) continue;
      if (!is_exact) mailbox.address = found->second;
      named.push_back(written_mailbox(mailbox));
      blind.erase(found->first);
    }
    if (!named.is_null()) payload.set(ascii_lower(name), std::move(named));
    if (says_more) payload.set(ascii_lower(name) + "_header", written_list(list));
  }
  // Outbox writes this by itself when there is no other.
  if (payload["to_header"] == "undisclosed-recipients:;" && payload.members().size() == 1)
    payload.erase("to_header");
  Json bcc;
  for (const auto& [identity, address] : blind) bcc.push_back(address);
  if (!bcc.is_null()) payload.set("bcc", std::move(bcc));
}

std::optional<Mailbox> only_mailbox(const Entity& mail, std::string_view name) {
  const std::string value = mail.single_header(name).value_or("");
  const std::string place = mail.place_of(name);
  const std::vector<Mailbox> all = mailboxes_of(parse_address_list(value, place));
  if (all.size() > 1) throw BadInput("{} has several addresses, and a payload has one", place);
  if (all.empty()) return std::nullopt;
  Mailbox only = all.front();
  // GMime takes a comment for the name only after a domain, and cron writes "root (Cron Daemon)".
  if (const std::size_t open = value.find('(');
      only.name.empty() && open != std::string::npos && value.ends_with(')'))
    only.name = with_words_decoded(value.substr(open + 1, value.size() - open - 2), place);
  return only;
}

// A mail server makes a missing From header of the envelope's sender, and puts a local name under its own
// domain.
void add_senders(const Entity& mail, const SubmittedEnvelope& envelope, const DefaultSender& defaults,
                 Json& payload) {
  const auto add = [&](std::string_view member, Mailbox mailbox) {
    if (domain_of(mailbox.address).empty()) mailbox.address = mailbox.name.empty() ? "" : defaults.address;
    if (!mailbox.address.empty()) payload.set(member, to_utf8(written_mailbox(mailbox), "", "the sender"));
  };
  add("from", only_mailbox(mail, "From").value_or(Mailbox{defaults.name, envelope.sender}));
  if (const auto sender = only_mailbox(mail, "Sender")) add("sender_header", *sender);
  Json reply_to;
  for (const Mailbox& mailbox : mailboxes_of(addresses_in(mail, "Reply-To")))
    reply_to.push_back(written_mailbox(mailbox));
  if (!reply_to.is_null()) payload.set("reply_to", std::move(reply_to));
}

void add_subject_and_thread(const Entity& mail, Json& payload) {
  for (const char* name : {"Subject", "In-Reply-To", "References"}) {
    const std::string value = with_words_decoded(mail.single_header(name).value_or(""), mail.place_of(name));
    if (!value.empty()) payload.set(replace_all(ascii_lower(name), "-", "_"), value);
  }
}

// Whether it tells of an earlier journey, or vouches for bytes that Outbox writes anew.
bool is_left_behind(const std::string& lower_name) {
  constexpr std::array kNames{
      "received",     "received-spf",  "x-received",          "authentication-results",
      "delivered-to", "x-original-to", "envelope-to",         "dkim-signature",
      "content-id",   "content-md5",   "domainkey-signature", "x-google-dkim-signature"};
  return std::ranges::count(kNames, lower_name) > 0 || lower_name.starts_with("arc-");
}

// Cron lists a job's whole environment in headers. Beyond the variables that cron itself defines, it may
// hold any secret, or a session's number, which would make each run's mail another.
bool holds_job_variable(const std::string& lower_name, std::string_view value) {
  constexpr std::array kOfCron{"<HOME", "<LOGNAME", "<MAILFROM", "<MAILTO", "<PATH", "<SHELL", "<USER"};
  return lower_name == "x-cron-env" && std::ranges::count(kOfCron, value.substr(0, value.find('='))) == 0;
}

void add_further_headers(const Entity& mail, Json& payload) {
  std::map<std::string, std::pair<std::string, Json>> kept;  // the first spelling, and the values
  for (const auto& [name, value] : mail.headers()) {
    const std::string lower = ascii_lower(name);
    if (lower.starts_with("resent-")) {
      throw BadInput("{} makes it a resent mail, which a payload can't carry: attach the mail instead",
                     mail.place_of(name));
    }
    if (std::ranges::count(reserved_headers(), lower) > 0 || lower.starts_with(kOutboxPrefix) ||
        is_left_behind(lower) || holds_job_variable(lower, value)) {
      continue;
    }
    // The database decodes names once it has parted them from their addresses.
    const bool has_names = header_syntax()[lower] == "addresses" || header_syntax()[lower] == "label";
    const auto decode = has_names ? with_words_in_utf8 : with_words_decoded;
    kept.try_emplace(lower, name, Json()).first->second.second.push_back(decode(value, mail.place_of(name)));
  }
  Json::Object headers;
  for (const auto& [lower, header] : kept) {
    const auto& [name, values] = header;
    headers.emplace_back(name, values.items().size() == 1 ? values.items().front() : values);
  }
  if (!headers.empty()) payload.set("headers", std::move(headers));
}

Json outbox_arguments(const Entity& mail) {
  Json arguments = Json::object();
  for (const auto& [name, value] : mail.headers()) {
    const std::string lower = ascii_lower(name);
    if (!lower.starts_with(kOutboxPrefix)) continue;
    const std::string argument = lower.substr(kOutboxPrefix.size());
    const std::string place = mail.place_of(name);
    if (argument != "key" && argument != "run" && argument != "reason") {
      throw BadInput("{} is unknown: there are X-Outbox-Key, X-Outbox-Run and X-Outbox-Reason", place);
    }
    if (arguments.find(argument) != nullptr) throw BadInput("{} comes twice", place);
    const std::string text(trim(with_words_decoded(value, place)));
    // Most likely an unset variable. Taking it for no key would lose what the key was to prevent.
    if (argument == "key" && text.empty()) throw BadInput("{} is empty", place);
    arguments.set(argument, text.empty() ? Json() : Json(text));
  }
  return arguments;
}

}  // namespace

Json read_submission(std::string_view message, const SubmittedEnvelope& envelope,
                     const DefaultSender& defaults) {
  const Entity mail(message);
  Json arguments = outbox_arguments(mail);
  Json payload = Json::object();
  add_recipients(mail, envelope, payload);
  add_senders(mail, envelope, defaults, payload);
  add_subject_and_thread(mail, payload);
  add_further_headers(mail, payload);
  add_body(mail, payload);
  arguments.set("payload", std::move(payload));
  return arguments;
}

std::vector<std::string> header_recipients(std::string_view message) {
  const Entity mail(message);
  std::vector<std::string> addresses;
  for (const char* name : {"To", "Cc", "Bcc"}) {
    for (Mailbox& mailbox : mailboxes_of(addresses_in(mail, name)))
      addresses.push_back(std::move(mailbox.address));
  }
  return addresses;
}

}  // namespace outbox::smtp
