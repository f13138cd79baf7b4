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

constexpr int kJournalVersion = 1;
constexpr std::size_t kLargestJournalFile = std::size_t{1} << 30U;

std::string line_of(std::string_view type, const auto&... items) {
  constexpr std::size_t kUsualLine = 200;
  std::string line;
  line.reserve(kUsualLine);
  append_json(line.append("\n["), type);
  (append_json(line.append(","), items), ...);
  return std::move(line.append("]"));
}

// Names this file in this boot. A copy, or the same file after a power cut, may lack its last lines.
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

Fact fact_named(std::string_view name) {
  for (const Fact fact : {Fact::delivered, Fact::try_later, Fact::rejected, Fact::destination_down}) {
    if (name_of(fact) == name) return fact;
  }
  return Fact::unknown;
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
    content_.whole = content_.whole && !damaged_;
    return std::move(content_);
  }

 private:
  void take(const Json::Array& items) {
    const std::string& type = items.at(0).string();
    if (type == "outbox-journal") {
      content_.whole = items.at(1) == kJournalVersion && !origin_.is_null() && items.at(2) == origin_;
    } else if (type == "ask") {
      content_.entries.push_back({.call = {.ticket = items.at(1).string(),
                                           .key = items.at(2).string(),
                                           .destination = items.at(3).string(),
                                           .agent = items.at(4).string(),
                                           .generation = items.at(5).integer(),
                                           .number = items.at(6).integer(),
                                           .at_ms = items.at(7).integer(),
                                           .reference = items.at(8).text()}});
      index_[items.at(1).string()] = content_.entries.size() - 1;
    } else {
      update(content_.entries.at(index_.at(items.at(1).string())), type, items);
    }
  }

  static void update(JournalEntry& entry, const std::string& type, const Json::Array& items) {
    if (type == "go") {
      entry.left = true;
    } else if (type == "end") {
      // Without its reply line, nothing says that a repeat would be safe.
      entry.outcome = {.fact = fact_named(items.at(2).string()),
                       .error = "The dispatcher stopped before it recorded the reply.",
                       .repeatable = false};
    } else if (type != "reply") {
      throw Error(Failure::failed, "unknown kind of line");
    } else if (entry.outcome) {
      entry.outcome->result = items.at(2);
      entry.outcome->error = items.at(3).string();
      if (!items.at(4).is_null()) entry.outcome->retry_after = Duration(items.at(4).integer());
      entry.outcome->repeatable = items.at(5).boolean();
    }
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
                 action.attempts + 1, now.count(), request.reference);
}

std::string go_line(const std::string& ticket) {
  return line_of("go", ticket);
}

std::string end_line(const store::Report& report) {
  return line_of("end", report.ticket, name_of(report.outcome.fact));
}

std::string reply_line(const store::Report& report) {
  const Outcome& outcome = report.outcome;
  return line_of("reply", report.ticket, outcome.result, outcome.error,
                 outcome.retry_after ? Json(outcome.retry_after->count()) : Json(), outcome.repeatable);
}

SegmentContent read_segment(const std::string& name) {
  SegmentParser parser(origin_of(name + kSegmentSuffix));
  parser.read(read_if_there(name + kSegmentSuffix));
  parser.read(read_if_there(name + kRepliesSuffix));
  return parser.finish();
}

}  // namespace outbox::engine
