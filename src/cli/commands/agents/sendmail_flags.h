// Reads the flags that programs pass to sendmail, which follow other rules than the options of Outbox.
#pragma once

#include <string>
#include <vector>

namespace outbox::cli {

// The words that follow `sendmail`, with each flag spelt as the command's option, or left out if it has no
// bearing here. The recipients come last, after "--". Throws Error(bad_input) for a flag that is unknown or
// asks for anything but sending a mail.
std::vector<std::string> with_sendmail_flags_spelt_out(const std::vector<std::string>& words);

}  // namespace outbox::cli
