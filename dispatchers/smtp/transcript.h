// What happened in one attempt to hand over a mail, and what that means.
//
// libcurl's error code can't say: a drop at RCPT reports the 250 before it, a 251 after the dot is an error,
// and a timeout looks the same on both sides of the dot. So the server's own replies decide, with our note
// of whether the dot was released.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/outcome.h"

namespace outbox::smtp {

struct Envelope {
  std::string from;
  std::vector<std::string> recipients;
};

// Asks for the next part of a login.
inline constexpr int kChallenge = 334;

struct Reply {
  int status = 0;
  std::string text;  // its lines as they came, joined by LF
};

// 0 unless this is a reply's last line, as libcurl sees it. `line` still has its ending.
int final_status(std::string_view line);

struct Transcript {
  // Greeted, secured and logged in, perhaps for an earlier mail.
  bool ready = false;
  bool reused_connection = false;
  // How many of MAIL, each RCPT and DATA the server accepted, in that order.
  std::size_t accepted = 0;
  bool dot_released = false;
  // The answer to the dot began with a 250 line, even if its last line never came.
  bool acceptance_begun = false;
  // The refusal that ended the attempt, or the answer to the dot.
  std::optional<Reply> reply;
  // An address that needs SMTPUTF8, which the server doesn't offer.
  std::string unsupported_address;
  // Why it ended, if no reply says so. Quotes neither the payload nor a secret.
  std::string trouble;

  bool login_refused() const;
};

// The result, if there was a reply, is {"status", "reply"}.
Outcome judge(const Transcript& transcript, const Envelope& envelope);

}  // namespace outbox::smtp
