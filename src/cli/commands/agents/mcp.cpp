#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "mcp/stdio.h"
#include "mcp/tools.h"

namespace outbox::cli {

Command mcp_command() {
  return {
      .name = "mcp",
      .summary = "Serve the agent's tools to an MCP host, on standard input and output",
      .details =
          "The host starts it. It acts as its database login, which should have the role outbox_agent, and "
          "offers a tool for each destination, and those to follow, find and cancel actions, and for steps "
          "and "
          "stored values. "
          "`outbox web` serves the same at /mcp.",
      .examples = {"outbox mcp", "outbox mcp --database postgresql://assistant@localhost/outbox"},
      .run =
          [](Context& context) {
            mcp::OwnTools tools(mcp::login_caller([&] { return context.connect(); }));
            mcp::serve_stdio(tools, print_json_line);
            return 0;
          },
  };
}

}  // namespace outbox::cli
