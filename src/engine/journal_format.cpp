#include "engine/journal_format.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <unordered_map>

#include "core/json_write.h"
#include "core/text.h"
#include "os/files.h"

namespace outbox::engine {
namespace {

constexpr int kJournalVersion = 2;
constexpr std::size_t kLargestJournalFile = std::size_t{1} << 30U;

std::string line_of(std::string_view type, const auto&... items) {
  constexpr std::size_t kUsualLine = 200;
  std::string line;
  line.reserve(kUsualLine);
  append_json(line.append("\n["), type);
  (append_json(line.append(","), items), ...);
  return std::move(line.append("]"));
}

// Names this file in this boot. A copy, or the same file after a power cut, may be out of date.
Json origin_of(const std::string& path) {
  constexpr const char* kBootId = "/proc/sys/kernel/random/boot_id";
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || access(kBootId, R_OK) != 0) return nullptr;
  static const std::string boot(trim(os::read_file(kBootId, 100)));
  return fmt::format("{}/{}/{}", boot, status.st_dev, status.st_ino);
}

// The files come and go as other dispatchers tidy up.
std::string read_if_there(const std::string& path) {
  try {
    return os::read_file(path, kLargestJournalFile);
  } catch (const Error&) {
    if (access(path.c_str(), F_OK) == 0) throw;
    return "";
  }
}

std::string_view fact_word(const Outcome& outcome) {
  if (outcome.fact == Fact::delivered && outcome.unfinished) return "unfinished";
  if (outcome.fact == Fact::unknown && outcome.arrived) return "arrived";
  return name_of(outcome.fact);
}

// Without its reply line, nothing says that a repeat would be safe.
Outcome outcome_named(std::string_view word) {
  Outcome outcome{.error = "The dispatcher stopped before it recorded the reply.",
                  .repeatable = false,
                  .arrived = word == "arrived",
                  .unfinished = word == "unfinished"};
  for (const Fact fact : {Fact::delivered, Fact::try_later, Fact::rejected, Fact::destination_down}) {
    if (name_of(fact) == word) outcome.fact = fact;
  }
  if (outcome.unfinished) outcome.fact = Fact::delivered;
  if (word == "refused") outcome.fact = Fact::try_later;
  return outcome;
}

class SegmentParser {
 public:
  explicit SegmentParser(Json origin) : origin_(std::move(origin)) {}

  void read(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      if (line.empty()) continue;
      try {
        take(Json::parse(line).items());
      } catch (const std::exception&) {
        damaged_ = true;
      }
    }
  }

  SegmentContent finish() {
    content_.current = content_.current && !damaged_;
    return std::move(content_);
  }

 private:
  void take(const Json::Array& items) {
    const std::string& type = items.at(0).string();
    if (type == "outbox-journal") {
      content_.current = items.at(1) == kJournalVersion && !origin_.is_null() && items.at(2) == origin_;
    } else if (type == "ask") {
      take_ask(items);
    } else if (type == "go") {
      entry_of(items).left = true;
    } else if (type == "end") {
      end(entry_of(items), items.at(2).string());
    } else if (type == "reply") {
      take_reply(entry_of(items), items);
    } else {
      throw Error(Failure::failed, "unknown kind of line");
    }
  }

  JournalEntry& entry_of(const Json::Array& items) {
    const std::string& ticket = items.at(1).string();
    const auto [place, added] = index_.try_emplace(ticket, content_.entries.size());
    if (added) content_.entries.push_back({.call = {.ticket = ticket}});
    damaged_ = damaged_ || (added && items.front() != "ask");
    return content_.entries[place->second];
  }

  void take_ask(const Json::Array& items) {
    constexpr std::size_t kStatus = 9;
    store::JournalCall call{.ticket = items.at(1).string(),
                            .key = items.at(2).string(),
                            .destination = items.at(3).string(),
                            .agent = items.at(4).string(),
                            .generation = items.at(5).integer(),
                            .number = items.at(6).integer(),
                            .at_ms = items.at(7).integer(),
                            .reference = items.at(8).text()};
    JournalEntry& entry = entry_of(items);
    call.outcome = std::move(entry.call.outcome);
    entry.call = std::move(call);
    if (items.size() <= kStatus) return;
    entry.waits = items[kStatus] == "waits";
    entry.left = entry.left || !entry.waits;
  }

  static void end(JournalEntry& entry, std::string_view word) {
    entry.ended = true;
    entry.call.outcome = outcome_named(word);
    const Fact fact = entry.call.outcome.fact;
    entry.left = entry.left || fact == Fact::delivered || fact == Fact::unknown;
  }

  static void take_reply(JournalEntry& entry, const Json::Array& items) {
    constexpr std::size_t kFact = 6;
    if (items.size() > kFact) {
      end(entry, items[kFact].string());
      entry.call.outcome.whole_result = items.at(kFact + 1);
    }
    if (!entry.ended) return;
    Outcome& outcome = entry.call.outcome;
    outcome.result = items.at(2);
    outcome.error = items.at(3).string();
    if (!items.at(4).is_null()) outcome.retry_after = Duration(items.at(4).integer());
    outcome.repeatable = items.at(5).boolean();
  }

  Json origin_;
  SegmentContent content_;
  std::unordered_map<std::string, std::size_t> index_;
  bool damaged_ = false;
};

}  // namespace

std::string header_line(const std::string& path) {
  return line_of("outbox-journal", kJournalVersion, origin_of(path));
}

std::string ask_line(const store::PassRequest& request) {
  const auto now = std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  const store::Snapshot& action = request.action;
  return line_of("ask", request.ticket, action.key, action.destination, action.agent, action.generation,
                 action.attempts + 1, now.count(), request.reference, "waits");
}

std::string go_line(const std::string& ticket) {
  return line_of("go", ticket);
}

std::string end_line(const store::Report& report) {
  return line_of("end", report.ticket, fact_word(report.outcome));
}

std::string refusal_line(const std::string& ticket) {
  return line_of("end", ticket, "refused");
}

std::string reply_line(const store::Report& report) {
  const Outcome& outcome = report.outcome;
  return line_of("reply", report.ticket, outcome.result, outcome.error,
                 outcome.retry_after ? Json(outcome.retry_after->count()) : Json(), outcome.repeatable,
                 fact_word(outcome), outcome.whole_result);
}

SegmentContent read_segment(const std::string& name) {
  SegmentParser parser(origin_of(name + kSegmentSuffix));
  parser.read(read_if_there(name + kSegmentSuffix));
  parser.read(read_if_there(name + kRepliesSuffix));
  return parser.finish();
}

}  // namespace outbox::engine
