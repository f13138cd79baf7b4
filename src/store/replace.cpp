#include "store/replace.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "store/arguments.h"
#include "store/reports.h"

namespace outbox::store {
namespace {

constexpr int kMostChangesListed = 20;
constexpr std::size_t kExcerptMargin = 40;

bool is_address(std::string_view field, const std::string& text) {
  constexpr std::array kFields{"to",       "cc",        "bcc",       "from",
                               "reply_to", "to_header", "cc_header", "sender_header"};
  field.remove_prefix(std::min(field.find_first_not_of("0123456789."), field.size()));  // a place in a batch
  return std::ranges::count(kFields, field.substr(0, field.find('.'))) > 0 ||
         (text.find('@') != std::string::npos && text.find_first_of(" \t\r\n") == std::string::npos);
}

// The name of the property on a line of iCalendar, in lower case, and where its value begins.
std::pair<std::string, std::size_t> calendar_property(std::string_view line) {
  bool quoted = false;
  std::size_t colon = 0;
  for (; colon < line.size() && (quoted || line[colon] != ':'); ++colon)
    quoted = quoted != (line[colon] == '"');
  return {ascii_lower(line.substr(0, line.find_first_of(";:"))), std::min(colon + 1, line.size())};
}

std::string calendar_escaped(std::string_view text) {
  const std::string plain = replace_all(replace_all(text, "\\", "\\\\"), "\r\n", "\n");
  return replace_all(replace_all(replace_all(plain, ",", "\\,"), ";", "\\;"), "\n", "\\n");
}

class Replacer {
 public:
  Replacer(const std::string& old_text, const std::string& new_text, bool in_addresses)
      : old_(old_text), new_(new_text), in_addresses_(in_addresses) {}

  void change(Json& value, const std::string& field = "") {
    const std::string prefix = field.empty() ? "" : field + ".";
    if (field.empty())
      is_mail_ = value.is_object() &&
                 (value.find("to") != nullptr || value.find("cc") != nullptr || value.find("bcc") != nullptr);
    if (value.is_array()) {
      std::size_t index = 0;
      for (Json& item : value.items()) change(item, prefix + std::to_string(index++));
    } else if (value.is_object()) {
      // Resend, like other mail APIs, has an attachment's base64 in "content".
      const bool is_attachment = field.starts_with("attachments.") && value.find("filename") != nullptr;
      for (auto& [name, member] : value.members()) {
        const bool is_no_prose =
            name == "content_base64" ||
            (is_mail_ && is_attachment && (name == "disposition" || name == "transfer_encoding")) ||
            (name == "content" && is_attachment);
        if (!is_no_prose) change(member, prefix + name);
      }
    } else if (value.is_string()) {
      const bool is_calendar =
          is_mail_ && field == "calendar" && ascii_lower(value.string()).starts_with("begin:vcalendar");
      value = is_calendar ? changed_calendar(value.string())
                          : changed(value.string(), field, is_address(field, value.string()), old_, new_);
    }
  }

  const Json& changes() const { return changes_; }
  std::int64_t unlisted() const { return found_[0] + found_[1] - std::ssize(changes_.items()); }

 private:
  // Only words and people change, so that replacing "30" moves no event.
  std::string changed_calendar(std::string_view calendar) {
    constexpr std::array kWords{"summary", "description", "location", "comment", "x-alt-desc"};
    std::vector<std::string> lines;
    for (const std::string_view line : split(calendar, '\n')) {
      const auto [name, value_at] = calendar_property(line);
      const bool is_person = name == "attendee" || name == "organizer";
      const std::size_t start = is_person ? name.size() : value_at;
      std::string rest(line.substr(start));
      if (is_person || name == "url") {
        rest = changed(rest, "calendar", is_person, old_, new_);
      } else if (std::ranges::count(kWords, name) > 0) {
        rest = changed(rest, "calendar", false, calendar_escaped(old_), calendar_escaped(new_));
      }
      lines.push_back(std::string(line.substr(0, start)) + rest);
    }
    return join(lines, "\n");
  }

  std::string changed(const std::string& text, const std::string& field, bool address,
                      const std::string& old_text, const std::string& new_text) {
    const bool wanted = in_addresses_ || !address;
    for (auto at = text.find(old_text); at != std::string::npos;
         at = text.find(old_text, at + old_text.size())) {
      if (++found_.at(address ? 1 : 0) <= kMostChangesListed)
        note(field, address, text, at, old_text, new_text);
      if (wanted) room_ -= std::ssize(new_text) - std::ssize(old_text);
    }
    if (room_ < 0) throw SqlError("OB001", "payload would grow past 25 MiB");
    return wanted ? replace_all(text, old_text, new_text) : text;
  }

  void note(const std::string& field, bool address, std::string_view text, std::size_t at,
            const std::string& old_text, const std::string& new_text) {
    const std::size_t from = utf8_prefix(text, at - std::min(at, kExcerptMargin)).size();
    const std::size_t end = at + old_text.size();
    const std::size_t to = utf8_prefix(text, end + kExcerptMargin).size();
    const std::string left = fmt::format("{}{}", from > 0 ? "…" : "", text.substr(from, at - from));
    const std::string right = fmt::format("{}{}", text.substr(end, to - end), to < text.size() ? "…" : "");
    changes_.push_back(Json::object({{"field", field},
                                     {"address", address},
                                     {"before", left + old_text + right},
                                     {"after", left + new_text + right}}));
  }

  const std::string& old_;
  const std::string& new_;
  bool in_addresses_;
  bool is_mail_ = false;
  // Replacing can multiply a payload's size: this is how many bytes it may still gain.
  std::int64_t room_ = std::int64_t{25} * 1024 * 1024;
  std::array<std::int64_t, 2> found_{};  // outside addresses, and in them
  Json changes_ = Json::array();
};

void require_text_to_replace(const std::string& old_text) {
  if (text_argument("old", old_text).empty()) throw BadInput("the text to replace is empty");
}

// {"revision", "payload"}. Throws OB002 if the caller can see no such action.
Json current_text(Connection& database, const std::string& key) {
  Json found = database.json(
      "SELECT jsonb_build_object('revision', revision, 'payload', payload) FROM outbox.actions WHERE key = "
      "$1",
      {key});
  // inspect() normalises the key, and throws the usual error if it is unknown.
  return found.is_null() ? inspect(database, key)["action"] : found;
}

}  // namespace

Json replace_text(Connection& database, const std::string& key, const std::string& old_text,
                  const std::string& new_text, const Seen& seen, bool in_addresses, const Json& note) {
  require_text_to_replace(old_text);
  const Json action = current_text(database, key);
  const int current = static_cast<int>(action["revision"].integer());
  if (seen.revision && *seen.revision != current)
    throw SqlError("OB004", key + " has changed: it is at revision " + std::to_string(current));
  Json payload = action["payload"];
  Replacer replacer(old_text, new_text, in_addresses);
  replacer.change(payload);
  if (payload == action["payload"]) {
    throw SqlError("OB001", in_addresses || replacer.changes().items().empty()
                                ? "payload doesn't hold the text to replace"
                                : "payload holds the text to replace only in addresses");
  }
  Json receipt = apply_verb(database, "edit", key, Json::object({{"payload", payload}, {"note", note}}),
                            {.revision = current, .etag = seen.etag});
  Json warnings = receipt["warnings"];
  for (const Json& change : replacer.changes().items()) {
    if (in_addresses && change["address"] == true)
      warnings.push_back("An address was changed: " + describe_change(change));
  }
  return receipt.set("warnings", std::move(warnings));
}

VerbCall prepare_replace(const Json& arguments) {
  return [arguments](Connection& database, const std::string& key, const Seen& seen) {
    return replace_text(database, key, arguments["old"].string(), arguments["new"].string(), seen,
                        arguments["addresses"] != false, arguments["note"]);
  };
}

Json holding_text(Connection& database, const Json& actions, const std::string& old_text) {
  require_text_to_replace(old_text);
  Json keys = Json::array();
  for (const Json& action : actions.items()) keys.push_back(action["key"]);
  std::set<std::string> holders;
  for (const Values& row :
       database.query(R"(
         SELECT key FROM outbox.actions WHERE key = ANY (ARRAY(SELECT jsonb_array_elements_text($1::jsonb)))
           AND (strpos(payload::text, substr(left(to_jsonb($2::text)::text, -1), 2)) > 0
                OR strpos(payload ->> 'calendar', $3) > 0))",
                      {jsonb_argument("actions", keys), old_text, calendar_escaped(old_text)})) {
    holders.insert(row.at(0).value_or(""));
  }
  Json::Array kept = actions.items();
  std::erase_if(kept, [&](const Json& action) { return !holders.contains(action["key"].string()); });
  return kept;
}

Json preview_replace(Connection& database, const Json& actions, const std::string& old_text,
                     const std::string& new_text) {
  Json previews = Json::array();
  Json holders = holding_text(database, actions, old_text);
  for (Json& action : holders.items()) {
    Json payload = current_text(database, action["key"].string())["payload"];
    Replacer replacer(old_text, new_text, true);
    replacer.change(payload);
    if (replacer.changes().items().empty()) continue;
    previews.push_back(action.set("changes", replacer.changes()).set("more_changes", replacer.unlisted()));
  }
  return previews;
}

std::string describe_change(const Json& change) {
  return fmt::format("{}, from {} to {}", change["field"].text(), change["before"].dump(),
                     change["after"].dump());
}

}  // namespace outbox::store
