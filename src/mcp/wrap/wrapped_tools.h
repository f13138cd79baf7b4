// The tools of an `mcp` destination's server, offered under their own names. All goes through the database:
// this process has no config and no credential, and decides nothing about what is a read.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "mcp/caller.h"
#include "mcp/tool_set.h"

namespace outbox::mcp {

// Some hosts give a call only five seconds.
inline constexpr Duration kUsualWrapWait = 4s;
inline constexpr Duration kLongestWrapWait = 1h;

struct Wrapping {
  std::string destination;
  store::OptionalText run;
  // The longest that a queued call waits for its result.
  Duration wait = kUsualWrapWait;
};

class WrappedTools : public ToolSet {
 public:
  WrappedTools(Caller caller, Wrapping wrapping)
      : caller_(std::move(caller)), wrapping_(std::move(wrapping)) {}

  std::string instructions() override;
  Reply list() override;
  Reply call(const std::string& name, Json arguments) override;

 private:
  struct Listing;
  struct Call;

  Reply advance(const std::shared_ptr<Listing>& listing);
  Json advertise(const Json& tools);
  Reply advance_read(const std::shared_ptr<Call>& call);
  void queue(Call& call, const Json& input_schema);
  Reply advance_write(const std::shared_ptr<Call>& call);

  Caller caller_;
  Wrapping wrapping_;
  // The tools that the host was last told have an outputSchema.
  std::set<std::string> with_output_schema_;
};

}  // namespace outbox::mcp
