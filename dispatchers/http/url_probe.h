// The probe that has a `url`: one GET, whose reply says yes, no or nothing. docs/lookups.md has its settings.
#pragma once

#include <memory>

#include "core/probe.h"
#include "core/settings.h"

namespace outbox::http {

// `destination` may be of any kind. Throws Error(bad_input) on a bad setting, and reads no secret.
std::unique_ptr<Probe> create_url_probe(const Settings& probe, const Settings& destination);

}  // namespace outbox::http
