// The sender kind "http": the payload is the body of one request. docs/http.md has its settings.
#pragma once

#include "core/sender.h"

namespace outbox::http {

SenderKind kind();

}  // namespace outbox::http
