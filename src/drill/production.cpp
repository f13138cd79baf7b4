#include "drill/production.h"

#include <utility>

#include "store/tools.h"

namespace outbox::drill {

void Production::begin_run(int round) {
  round_ = round;
  last_event_.reset();
  try {
    last_event_ = connection_.text("SELECT outbox.drill_enqueues(NULL) ->> 'last'");
  } catch (const Error& error) {
    note_unwatched(error);
  }
}

bool Production::relay_reads() {
  for (const store::Values& row : staging_.query("SELECT * FROM drill.take_reads()")) {
    reads_.push_back({.id = row.at(0).value_or(""),
                      .destination = row.at(1).value_or(""),
                      .tool = row.at(2),
                      .arguments = row.at(3).value_or("{}")});
  }
  for (auto read = reads_.begin(); read != reads_.end();) {
    read = advance(*read) ? reads_.erase(read) : std::next(read);
  }
  return !reads_.empty();
}

void Production::end_run() {
  std::optional<std::string> enqueues;
  try {
    if (last_event_) enqueues = connection_.text("SELECT outbox.drill_enqueues($1)", {last_event_});
    for (const Read& read : reads_) {
      if (read.asked_as) store::cancel_read(connection_, *read.asked_as);
    }
  } catch (const Error& error) {
    if (last_event_ && !enqueues) note_unwatched(error);
  }
  for (const Read& read : std::exchange(reads_, {})) {
    pass_back(read, Json::object({{"outcome", "failed"}, {"error", "the job ended before the answer came"}}));
  }
  staging_.query("SELECT drill.take_enqueues($1, $2)", {std::to_string(round_), enqueues});
}

bool Production::advance(Read& read) {
  const Json answer = outcome_of(read);
  if (answer["outcome"] == "waiting") read.asked_as = answer["id"].text();
  if (answer["outcome"] == "waiting" || answer["outcome"] == "busy") return false;
  pass_back(read, answer);
  return true;
}

void Production::pass_back(const Read& read, const Json& answer) {
  if (!answer["tools"].is_null()) {
    staging_.query("SELECT drill.take_tools($1, $2)", {read.destination, answer["tools"].dump()});
  }
  staging_.query("SELECT drill.answer_read($1, $2, $3, $4, $5, $6)",
                 {read.id, read.destination, read.tool, answer["outcome"].text(), answer["result"].dump(),
                  answer["error"].text()});
}

// As outbox.fetch_read() gives it. If the copy's list of tools may be out of date, "tools" has a new one.
Json Production::outcome_of(const Read& read) {
  try {
    Json answer = read.asked_as ? store::fetch_read(connection_, *read.asked_as)
                                : store::ask_read(connection_, read.destination, read.tool,
                                                  Json::deferred(read.arguments));
    if (answer["outcome"] == "write" || (answer["outcome"] == "answered" && !read.tool)) {
      answer.set("tools", store::tools(connection_, read.destination));
    }
    return answer;
  } catch (const Error& error) {
    return Json::object({{"outcome", "failed"}, {"error", error.what()}});
  }
}

void Production::note_unwatched(const Error& error) {
  staging_.query("INSERT INTO drill.unwatched_run VALUES ($1, $2)", {std::to_string(round_), error.what()});
}

}  // namespace outbox::drill
