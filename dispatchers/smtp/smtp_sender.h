// The "smtp" kind of destination: one mail an action, with the gate before the final dot.
#pragma once

#include "core/sender.h"

namespace outbox::smtp {

SenderKind kind();

}  // namespace outbox::smtp
