// Loopback stand-ins for Telegram and Slack. Each refuses what its provider's specification forbids, with
// that provider's error, and the test then fails. Thread-safe.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/http_receiver.h"
#include "support/web.h"

namespace outbox::test {

// A message as the people in the chat see it.
struct Shown {
  std::string id;
  std::string text;
  std::string unquoted;                        // the part in which the chat would find links and mentions
  std::map<std::string, std::string> buttons;  // their data, by label

  bool has(const std::string& words) const { return text.find(words) != std::string::npos; }
  std::string labels() const;
};

class StandIn {
 public:
  enum class Fault {
    down,
    bad_token,
    rate_limit,
    refuse_quotes,  // only messages that have one
    lose_reply,     // the call takes effect
    stall,
  };

  virtual ~StandIn() = default;

  // The config's table, in which kim(), lee() and ghost() stand for those names.
  virtual std::string toml() const = 0;
  virtual std::string kim() const = 0;
  virtual std::string lee() const = 0;
  virtual std::string ghost() const = 0;
  virtual std::string stranger() const = 0;

  // These return what the user is told.
  virtual std::string tap(const Web& web, const std::string& user, const Shown& card,
                          const std::string& data) = 0;
  virtual std::string send_back(const Web& web, const std::string& user, const Shown& card,
                                const std::string& note) = 0;
  // Delivers the latest tap once more, and returns once it has been dealt with.
  virtual void repeat_tap(const Web& web) = 0;

  // For the calls that post or edit a message.
  void set_fault(std::optional<Fault> fault);
  int faulted_calls() const;
  void move_to(const std::string& channel);
  void delete_message(const std::string& id);
  // In the order of posting.
  std::vector<Shown> messages() const;

  // What both tokens end with.
  static constexpr const char* kSecret = "not-a-real-secret";

 protected:
  explicit StandIn(std::string channel) : channel_(std::move(channel)) {}

  // The rest need `mutex_` held, but for next_answer().
  Shown* find_message(const std::string& id);
  // Counts the call if a fault applies to it.
  std::optional<Fault> fault_for(bool has_quote);
  // Waits for the answer after the first `seen`.
  std::string next_answer(std::size_t seen) const;

  mutable std::mutex mutex_;
  std::string channel_;
  std::vector<Shown> messages_;
  std::vector<std::string> answers_;
  int last_id_ = 100;

 private:
  std::optional<Fault> fault_;
  int faulted_ = 0;
};

// Converted by the C++ library's rules rather than by the code under test.
std::u16string as_utf16(const std::string& text);
std::string as_utf8(const std::u16string& text);

}  // namespace outbox::test
