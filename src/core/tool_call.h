// A payload of the format "tool": how it is told from others, and shown to people.
#pragma once

#include <string>

#include "core/json.h"

namespace outbox {

// Whether it has nothing but a tool's name and an object of arguments. A template, or a payload that was
// queued under another kind, may not. web/ui/components/tool-call.js must decide alike.
bool is_tool_call(const Json& format, const Json& payload);

// An argument's name, in quotes unless it is a plain word.
std::string argument_name(const std::string& name);

// Each argument as `name: JSON`, or as `name: |` above the indented lines of a text. So only a name starts a
// line.
std::string arguments_text(const Json& payload);

// The title and description in `listed`, which is the action's `listed_tool`. Empty if it has neither.
std::string tool_description(const Json& listed);

}  // namespace outbox
