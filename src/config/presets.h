// Presets: bundles of ordinary destination settings, kept in presets/ and compiled in.
#pragma once

#include <string>

#include "config/tree.h"

namespace outbox::config {

// Lays each destination's preset under its own settings, so that what reads them needn't know of presets.
// Tables are joined member by member, and the destination's reply rules come first. What a preset adds has
// the line of `preset`. Throws Error(bad_input) for an unknown preset, or one for another kind.
void apply_presets(Node& root, const std::string& file);

}  // namespace outbox::config
