#include "smtp/submitted/address_list.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "smtp/gmime.h"
#include "smtp/submitted/decoding.h"

namespace outbox::smtp {
namespace {

// GMime recurses at each colon.
constexpr std::ptrdiff_t kMostListColons = 200;

// Null if GMime found any fault in it.
Ref<InternetAddressList> parse_without_fault(const std::string& text) {
  start_gmime();
  bool has_fault = false;
  const std::unique_ptr<GMimeParserOptions, decltype(&g_mime_parser_options_free)> options(
      g_mime_parser_options_new(), g_mime_parser_options_free);
  g_mime_parser_options_set_warning_callback(
      options.get(),
      [](gint64 /*offset*/, GMimeParserWarning warning, const gchar* /*item*/, gpointer found) {
        if (warning == GMIME_WARN_INVALID_ADDRESS_LIST) *static_cast<bool*>(found) = true;
      },
      &has_fault);
  auto list = own(internet_address_list_parse(options.get(), text.c_str()));
  if (has_fault) list.reset();
  return list;
}

// People part addresses with semicolons, which GMime takes only after a group. Nothing if a quote or a
// comment is open, or an address in <> is broken: GMime would leave that one out without a word.
std::optional<std::string> with_commas(std::string list) {
  bool quoted = false;
  bool in_group = false;
  int comments = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    if (c == '\\') {
      ++i;
    } else if (comments > 0 || (c == '(' && !quoted)) {
      comments += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    } else if (quoted || c == '"') {
      quoted = quoted != (c == '"');
    } else if (c == '<') {
      const std::size_t end = list.find('>', i);
      if (end == std::string::npos || !parse_without_fault(list.substr(i, end - i + 1))) return std::nullopt;
      i = end;
    } else if (c == ':' || c == ';') {
      if (c == ';' && !in_group) list[i] = ',';
      in_group = c == ':';
    }
  }
  return quoted || comments > 0 ? std::nullopt : std::optional(std::move(list));
}

[[noreturn]] void refuse_list(std::string_view value, std::string_view place) {
  throw BadInput("{} is no list of addresses: \"{}\"", place, printable(storable(utf8_prefix(value, 200))));
}

std::string name_of(InternetAddress* address, std::string_view place) {
  std::string name = or_empty(internet_address_get_name(address));
  // The database would decode it once more.
  if (with_words_decoded(name, place) != name) throw BadInput("{} has a name that is encoded twice", place);
  return name;
}

std::string written_name(const std::string& name) {
  if (name.find_first_of("[]\"()<>,;:@\\") == std::string::npos) return name;
  return '"' + replace_all(replace_all(name, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

AddressList parse_address_list(std::string_view value, std::string_view place) {
  if (value.find_first_not_of(" \t,;") == std::string_view::npos) return {};
  if (std::ranges::count(value, ':') > kMostListColons) refuse_list(value, place);
  const auto text = with_commas(with_words_in_utf8(to_utf8(value, "", place), place));
  if (!text) refuse_list(value, place);
  const auto parsed =
      parse_without_fault(text->substr(std::min(text->size(), text->find_first_not_of(" \t,"))));
  if (!parsed) refuse_list(value, place);
  const auto mailbox_in = [&](InternetAddress* item) -> Mailbox {
    if (!INTERNET_ADDRESS_IS_MAILBOX(item)) refuse_list(value, place);
    return {name_of(item, place),
            or_empty(internet_address_mailbox_get_addr(INTERNET_ADDRESS_MAILBOX(item)))};
  };
  AddressList list;
  for (int i = 0; i < internet_address_list_length(parsed.get()); ++i) {
    InternetAddress* item = internet_address_list_get_address(parsed.get(), i);
    ListedAddress& entry = list.emplace_back();
    if (!INTERNET_ADDRESS_IS_GROUP(item)) {
      entry.mailboxes.push_back(mailbox_in(item));
      continue;
    }
    entry.group = name_of(item, place);
    InternetAddressList* members = internet_address_group_get_members(INTERNET_ADDRESS_GROUP(item));
    for (int j = 0; j < internet_address_list_length(members); ++j)
      entry.mailboxes.push_back(mailbox_in(internet_address_list_get_address(members, j)));
  }
  return list;
}

std::vector<Mailbox> mailboxes_of(const AddressList& list) {
  std::vector<Mailbox> all;
  for (const ListedAddress& entry : list)
    all.insert(all.end(), entry.mailboxes.begin(), entry.mailboxes.end());
  return all;
}

std::string written_mailbox(const Mailbox& mailbox) {
  if (mailbox.name.empty()) return mailbox.address;
  return fmt::format("{} <{}>", written_name(mailbox.name), mailbox.address);
}

std::string written_list(const AddressList& list) {
  const auto on_the_wire = [](const Mailbox& mailbox) {
    return written_mailbox({mailbox.name, wire_address(mailbox.address)});
  };
  const auto written = [&](const ListedAddress& entry) {
    if (entry.group) {
      const std::string members = join(texts_of(entry.mailboxes, on_the_wire), ", ");
      return fmt::format("{}:{}{};", written_name(*entry.group), members.empty() ? "" : " ", members);
    }
    const Mailbox& only = entry.mailboxes.front();
    if (!domain_of(only.address).empty()) return on_the_wire(only);
    return written_name(only.name.empty() ? only.address : only.name) + ":;";
  };
  return join(texts_of(list, written), ", ");
}

}  // namespace outbox::smtp
