// A destination's published shape as JSON Schema. The schema guides the model, and SQL does the checking: it
// may allow what SQL refuses. It keeps to keywords that models' providers commonly take, so it has no $ref.
#pragma once

#include "core/json.h"

namespace outbox::mcp {

Json payload_schema(const Json& shape);

}  // namespace outbox::mcp
