#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "mcp/stdio.h"
#include "mcp/tools.h"
#include "mcp/wrap/wrapped_tools.h"

namespace outbox::cli {
namespace {

mcp::Wrapping read_wrapping(const Context& context) {
  mcp::Wrapping wrapping{.destination = context.required("wrap"),
                         .run = context.run_name(),
                         .wait = context.duration("wait").value_or(mcp::kUsualWrapWait)};
  if (wrapping.destination.empty()) throw BadInput("--wrap is empty");
  if (wrapping.wait > mcp::kLongestWrapWait) {
    throw BadInput("--wait may be at most {}", format_duration(mcp::kLongestWrapWait));
  }
  return wrapping;
}

int run_mcp(Context& context) {
  const auto connect = [&] { return context.connect(); };
  const bool single_types = context.has("single-types");
  if (context.has("wrap")) {
    if (single_types) throw BadInput("--single-types is for Outbox's own tools, so it can't go with --wrap");
    mcp::Wrapping wrapping = read_wrapping(context);
    mcp::WrappedTools tools(mcp::login_caller(connect), std::move(wrapping));
    mcp::serve_stdio(tools, print_json_line);
    return 0;
  }
  for (const char* option : {"wait", "run"}) {
    if (context.has(option)) throw BadInput("--{} needs --wrap", option);
  }
  mcp::OwnTools tools(mcp::login_caller(connect),
                      single_types ? mcp::SchemaTypes::single : mcp::SchemaTypes::lists);
  mcp::serve_stdio(tools, print_json_line);
  return 0;
}

}  // namespace

Command mcp_command() {
  return {
      .name = "mcp",
      .summary = "Serve the agent's tools to an MCP host, on standard input and output",
      .details =
          "The host starts it. It acts as its database login, which should have the role outbox_agent, and "
          "offers a tool for each destination, and those to follow, find and cancel actions, and for steps "
          "and stored values. `outbox web` serves the same at /mcp. With --wrap it offers instead the tools "
          "of one destination's MCP server, under their own names: reads pass through, and all other calls "
          "are queued.",
      .options = {{"wrap", "NAME", "Stand in for the server of this destination, whose kind is mcp"},
                  {"wait", "DURATION",
                   "With --wrap: how long a queued call may wait for its result. Keep it under the host's "
                   "timeout. Default: 4s"},
                  {"run", "RUN", "With --wrap: the job's run that the calls belong to (or OUTBOX_RUN)"},
                  {"single-types", "", "Give each schema one type, for a host that takes no list of them"}},
      .examples = {"outbox mcp", "outbox mcp --database postgresql://assistant@localhost/outbox",
                   "outbox mcp --wrap github --wait 50s"},
      .run = run_mcp,
  };
}

}  // namespace outbox::cli
