#include "cli/commands/commands.h"
#include "cli/format/describe.h"
#include "cli/format/table.h"
#include "cli/framework/output.h"
#include "core/text.h"
#include "store/tokens.h"

namespace outbox::cli {
namespace {

int run_token_create(Context& context) {
  const std::string& name = context.required("NAME");
  const std::string role = ascii_lower(context.required("role"));
  store::Connection database = context.connect();
  const std::string token = store::create_token(database, name, role);
  context.json() ? print_json(Json::object({{"name", name}, {"role", role}, {"token", token}}))
                 : print_line(token);
  return 0;
}

int run_token_list(Context& context) {
  store::Connection database = context.connect();
  const Json tokens = store::list_tokens(database);
  if (context.json()) {
    print_json(tokens);
  } else if (tokens.items().empty()) {
    print_line("There are no tokens: `outbox token create` makes one.");
  } else {
    Table table({{"NAME"}, {"ROLE"}, {"CREATED"}, {"SESSIONS"}});
    for (const Json& token : tokens.items()) {
      table.add({token["name"].text(), token["role"].text(), local_time(token["created_at"]),
                 token["sessions"].text()});
    }
    table.print();
  }
  return 0;
}

int run_token_revoke(Context& context) {
  const std::string& name = context.required("NAME");
  store::Connection database = context.connect();
  store::revoke_token(database, name);
  context.json() ? print_json(Json::object({{"name", name}, {"revoked", true}}))
                 : print_line(name + ": revoked");
  return 0;
}

}  // namespace

Command token_create_command() {
  return {.name = "token create",
          .summary = "Create a token for the HTTP API or the review page, and print it",
          .details =
              "Run it as the database's owner. The token is shown only this once, and nothing else is "
              "printed. A token named like a database login is the same agent as that login.",
          .arguments = {{.name = "NAME", .help = "The token's owner, whom the log shows as the actor"}},
          .options = {{.name = "role", .value = "ROLE", .help = "agent or reviewer", .required = true}},
          .examples = {"outbox token create billing --role agent", "outbox token create kim --role reviewer"},
          .run = run_token_create};
}

Command token_list_command() {
  return {.name = "token list",
          .summary = "List the tokens' names and roles",
          .examples = {"outbox token list"},
          .run = run_token_list};
}

Command token_revoke_command() {
  return {.name = "token revoke",
          .summary = "Stop a token at once, also in browsers that signed in with it",
          .details = "What its owner has queued stays queued: `outbox cancel --agent NAME` stops that.",
          .arguments = {{.name = "NAME", .help = "The token's name"}},
          .examples = {"outbox token revoke billing"},
          .run = run_token_revoke};
}

}  // namespace outbox::cli
