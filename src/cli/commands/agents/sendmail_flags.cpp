#include "cli/commands/agents/sendmail_flags.h"

#include <map>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

constexpr std::string_view kFlagsWithValue = "ABCFLNORVXbefhor";
// They tune a mail server's own queue, log and notifications.
constexpr std::string_view kFlagsWithoutBearing = "ABGLNORUVXehmno";

// As with sendmail, a flag may be repeated, and its last value counts.
using SendmailOptions = std::map<std::string, std::string>;

void take_flag(char flag, const std::string& value, SendmailOptions& options) {
  const std::string lower = ascii_lower(value);
  if (flag == 'i' || (flag == 'o' && (value == "i" || value == "itrue")) ||
      (flag == 'O' && (lower == "ignoredots" || lower == "ignoredots=true"))) {
    options["ignore-dots"];
  } else if (flag == 't') {
    options["read-recipients"];
  } else if (flag == 'v') {
    options["verbose"];
  } else if (flag == 'f' || flag == 'r' || flag == 'F') {
    const std::string name = flag == 'F' ? "full-name" : "from";
    options[name] = value;
    if (value.empty()) options.erase(name);
  } else if (flag == 'b' && value == "s") {
    throw BadInput("-bs, SMTP on standard input, isn't offered: use -t, or the SMTP port of `outbox web`");
  } else if ((flag == 'b' && value != "m") || flag == 'q' || flag == 'I') {
    throw BadInput("-{}{} isn't offered: this sendmail only queues a mail (see `outbox list` for the queue)",
                   flag, value);
  } else if (flag != 'b' && kFlagsWithoutBearing.find(flag) == std::string_view::npos) {
    throw BadInput("unknown option -{} (see `outbox sendmail --help`)", storable({&flag, 1}));
  }
}

}  // namespace

std::vector<std::string> with_sendmail_flags_spelt_out(const std::vector<std::string>& words) {
  static const std::set<std::string> options_with_value{"--config", "--database", "--destination", "--from",
                                                        "--full-name"};
  std::vector<std::string> spelt;
  std::vector<std::string> recipients{"--"};
  SendmailOptions options;
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    if (word == "--") {
      recipients.insert(recipients.end(), std::exchange(next, words.end()), words.end());
    } else if (word == "-h" && next == words.end()) {  // with a value, it is sendmail's hop count
      spelt.emplace_back("--help");
    } else if (word.starts_with("--")) {
      spelt.push_back(word);
      if (options_with_value.contains(word) && next != words.end()) spelt.push_back(*next++);
    } else if (!word.starts_with('-')) {
      recipients.push_back(word);
    } else {
      const std::size_t valued = std::min(word.size(), word.find_first_of(kFlagsWithValue));
      for (const char flag : word.substr(1, valued - 1)) take_flag(flag, "", options);
      if (valued == word.size()) continue;
      const bool is_joined = valued + 1 < word.size();
      if (!is_joined && next == words.end()) throw BadInput("-{} needs a value", word[valued]);
      take_flag(word[valued], is_joined ? word.substr(valued + 1) : *next++, options);
    }
  }
  for (const auto& [name, value] : options) spelt.push_back("--" + name + (value.empty() ? "" : "=" + value));
  spelt.insert(spelt.end(), recipients.begin(), recipients.end());
  return spelt;
}

}  // namespace outbox::cli
