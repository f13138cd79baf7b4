// One rule of the setting `replies`: which replies it is about, and what they mean.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/outcome.h"
#include "core/settings.h"
#include "http/message.h"

namespace outbox::http {

class ReplyRule {
 public:
  enum class Match {
    yes,
    no,
    not_json,  // it needs JSON, and the whole body is something else
    cut_off,   // it needs a part of the reply that is lost
  };

  // Throws Error(bad_input) on a bad setting.
  explicit ReplyRule(const Settings& rule);

  // `body` is the parsed body, if that is whole and JSON.
  Match match(const Response& response, const std::optional<Json>& body) const;

  // What a match means. Its error quotes only the status and the rule, never the reply.
  Outcome outcome(int status, const std::optional<Json>& body) const;

  // The rest is for an object that a lookup found, which stands for the body of a 200 or 201.
  bool matches_found(const Json& object) const;
  // Whether the rule means "delivered", and its pointer finds a value there, be it another one.
  bool is_about(const Json& object) const;
  // Whether it tests nothing but the status.
  bool takes_any_success() const;
  bool finds_unfinished() const { return outcome_ == "unfinished"; }
  // Why a match isn't done; nothing if the rule means "delivered".
  std::optional<std::string> objection(const Json& object) const;

 private:
  void read_statuses(const Settings& rule);
  void read_test(const Settings& rule);
  bool accepts(const Json& value) const;
  bool holds_in(const Json& body) const;
  bool covers_success() const;
  bool tests_body() const { return pointer_ || !values_.empty() || contains_; }
  std::string test_in_words(const Json& body) const;

  std::vector<std::pair<int, int>> statuses_;  // inclusive ranges; none means any
  // With neither, a test of the value is about the body as text.
  std::optional<std::string> header_;
  std::optional<std::string> pointer_;
  Json::Array values_;
  std::optional<std::string> contains_;
  std::string outcome_;
};

// Leaves out the rules whose `path_ends_with` is for another URL.
std::vector<ReplyRule> read_reply_rules(const Settings& destination);

}  // namespace outbox::http
