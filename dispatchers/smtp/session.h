// One connection to a mail server, which carries one mail after another. One thread at a time may use it.
//
// libcurl sends the final dot when the read callback reports the end of the message, so that is where the
// gate stands. Every other way out cuts the socket first.
#pragma once

#include <chrono>
#include <string_view>

#include "core/sender.h"
#include "curl/easy.h"
#include "curl/sockets.h"
#include "smtp/options.h"
#include "smtp/transcript.h"

namespace outbox::smtp {

using Clock = std::chrono::steady_clock;

struct Submission {
  Envelope envelope;
  std::string message;
  CallHash call_hash;
};

class Session {
 public:
  Session(const Options& options, Account account);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // `prepare_by` bounds all that comes before the gate. Only a session whose mail was accepted may go on.
  Transcript submit(const Submission& submission, Gate& gate, Clock::time_point prepare_by);

  // Greets, secures and logs in. The session can't be used afterwards.
  Transcript probe();

  const Account& account() const { return account_; }

 private:
  struct Attempt {
    const Submission* submission = nullptr;  // null for a probe
    Gate* gate = nullptr;
    Clock::time_point prepare_by;
    Clock::time_point deadline;
    std::string_view unread;
    std::string reply_so_far;
    int challenges = 0;
    bool abandoned = false;
    Transcript transcript;
  };

  void set_callbacks();
  Transcript run(Attempt attempt);
  void notice_new_connection();
  void hear_line(std::string_view line);
  void hear_reply(Reply reply);
  bool begin_mail();
  std::size_t read(char* buffer, std::size_t room);
  bool release_dot();
  bool in_time();
  bool abandon(const char* why);

  Account account_;
  Duration timeout_;
  bool logged_in_ = false;
  bool offers_utf8_ = false;
  Attempt attempt_;
  curl::Sockets sockets_;
  curl::List recipients_;
  curl::Easy easy_;  // last: its cleanup calls back into the others
};

}  // namespace outbox::smtp
