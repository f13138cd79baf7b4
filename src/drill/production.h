// All that a drill asks of production while its job runs: reads of wrapped servers, and who has enqueued.
// A failure on production's side becomes a finding, and isn't thrown.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "store/connection.h"

namespace outbox::drill {

class Production {
 public:
  // `staging` is the owner's connection to the copy, and must outlive this.
  Production(store::Connection connection, store::Connection& staging)
      : connection_(std::move(connection)), staging_(staging) {}

  void begin_run(int round);
  // Passes the job's new reads on to production's dispatcher, which runs nothing else, and brings back the
  // answers that are ready. Returns whether any is still awaited.
  bool relay_reads();
  // Notes what production has taken since the run began, and drops the reads that are left.
  void end_run();

 private:
  struct Read {
    std::string id;  // in the copy
    std::string destination;
    std::optional<std::string> tool;  // nothing for the list of tools
    std::string arguments;
    std::optional<std::string> asked_as;  // its id in production
  };

  // Returns whether the read has ended.
  bool advance(Read& read);
  void pass_back(const Read& read, const Json& answer);
  Json outcome_of(const Read& read);
  void note_unwatched(const Error& error);

  store::Connection connection_;
  store::Connection& staging_;
  std::list<Read> reads_;
  int round_ = 0;
  std::optional<std::string> last_event_;
};

}  // namespace outbox::drill
