// Outbox's own tools: what an agent may do, and never a reviewer's verb, whatever rights the caller has.
// Destinations are read for each request, so a change of the config needs no restart.
#pragma once

#include <string>

#include "mcp/caller.h"
#include "mcp/tool_set.h"

namespace outbox::mcp {

// How the schemas say that a value may have one of several types. Some hosts take no list of them.
enum class SchemaTypes { lists, single };

class OwnTools : public ToolSet {
 public:
  explicit OwnTools(Caller caller, SchemaTypes types = SchemaTypes::lists)
      : caller_(std::move(caller)), types_(types) {}

  std::string instructions() override;
  Reply list() override;
  Reply call(const std::string& name, Json arguments) override;

 private:
  Caller caller_;
  SchemaTypes types_;
};

}  // namespace outbox::mcp
