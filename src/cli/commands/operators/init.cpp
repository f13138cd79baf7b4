#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "core/embedded.h"
#include "core/error.h"
#include "os/descriptor.h"

namespace outbox::cli {
namespace {

void write_starter(const std::string& path) {
  const os::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file && errno == EEXIST) {
    throw BadInput("{} exists, and is left as it is: name another file with --config", path);
  }
  if (!file) os::throw_errno("create", path, Failure::bad_input);
  try {
    os::write_all(file.get(), starter_files().front().content, path);
  } catch (const Error&) {
    unlink(path.c_str());
    throw;
  }
}

int run_init(Context& context) {
  if (context.has("database")) {
    throw BadInput("init takes no --database: set [database] url in the file that it writes");
  }
  const std::string path = context.named_config_path().value_or("outbox.toml");
  write_starter(path);
  if (context.json()) {
    print_json(Json::object({{"config", path}}));
    return 0;
  }
  print_line("Wrote {}. Describe your destinations in it.", path);
  print_lines(
      "\nThen, to send from a private database that needs no setting up:\n"
      "  outbox dev --config FILE\n"
      "\nOr, to run it as a service on this machine, from /etc/outbox/outbox.toml:\n"
      "  sudo outbox setup              # makes the database, and starts the services\n"
      "  sudo outbox secret set NAME    # for each { credential = \"NAME\" }\n"
      "\nOr by hand, with a PostgreSQL of your own, which the file's [database] url names:\n"
      "  createdb --encoding UTF8 --template template0 outbox\n"
      "  outbox migrate --config FILE   # creates the schema\n"
      "  outbox check --config FILE     # tests everything, and sends nothing\n"
      "  outbox run --config FILE       # sends what is due");
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a starting config, and say what to do next",
          .details =
              "Writes ./outbox.toml, or the file that --config names. It never replaces a file, and touches "
              "no database.",
          .examples = {"outbox init", "outbox init --config staging.toml"},
          .run = run_init};
}

}  // namespace outbox::cli
