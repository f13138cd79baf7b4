// JSON Schemas in the form that strict hosts take. Each schema has its own "type", each array has "items",
// and there is no $ref, anyOf or oneOf. Schemas guide the model and SQL does the checking, so they may allow
// more.
#pragma once

#include <string>
#include <string_view>

#include "core/json.h"

namespace outbox::mcp {

// `type` is one type's name, or a list of them with the most usual first. An array's items may be anything.
Json schema_of(const Json& type, std::string_view description = {});
Json any_value_schema(std::string_view description);

void add_sentence(Json& schema, const std::string& sentence);

// Keeps only the first of each list of types, at every depth, for a host that takes no such list.
void keep_single_types(Json& schema);

// The member, to be changed in place. A missing one is first added as `if_absent`.
Json& member_of(Json& object, std::string_view name, const Json& if_absent = {});

}  // namespace outbox::mcp
