// The sender kind "command", which runs a program for each action, and the probe that asks one.
// docs/command.md has their settings.
#pragma once

#include "core/sender.h"

namespace outbox::command {

SenderKind kind();

}  // namespace outbox::command
