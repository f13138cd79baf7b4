// `outbox log --verify`.
#pragma once

#include "cli/framework/context.h"

namespace outbox::cli {

// Returns the exit status.
int verify_log(Context& context);

}  // namespace outbox::cli
