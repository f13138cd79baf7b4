// Outbox's own tools: what an agent may do, and never a reviewer's verb, whatever rights the caller has.
// Destinations are read for each request, so a change of the config needs no restart.
#pragma once

#include <string>

#include "mcp/caller.h"
#include "mcp/tool_set.h"

namespace outbox::mcp {

class OwnTools : public ToolSet {
 public:
  explicit OwnTools(Caller caller) : caller_(std::move(caller)) {}

  std::string instructions() override;
  Reply list() override;
  Reply call(const std::string& name, Json arguments) override;

 private:
  Caller caller_;
};

}  // namespace outbox::mcp
