// The man pages, made from the commands' data.
#include <fmt/core.h>

#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/framework/help.h"
#include "cli/framework/output.h"
#include "cli/framework/parser.h"
#include "core/text.h"
#include "os/files.h"

namespace outbox::cli {
namespace {

// Escapes a line, so that roff reads no request in it and commands can be copied from it unchanged.
std::string roff_line(std::string_view text) {
  std::string line = replace_all(text, "\\", "\\e");
  for (const auto& [plain, escaped] :
       {std::pair("-", "\\-"), {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}, {"\n", "\n\\&"}}) {
    line = replace_all(line, plain, escaped);
  }
  return "\\&" + line + "\n";
}

std::string roff_entry(std::string_view term, std::string_view text) {
  return ".TP\n.B\n" + roff_line(term) + roff_line(text);
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) text += roff_entry(spelling_of(option), option.help);
  return text;
}

std::string page_name(const Command& command) {
  return "outbox-" + replace_all(command.name, " ", "-");
}

std::string page_head(const std::string& name, std::string_view summary, std::string_view usage) {
  return fmt::format(".TH {} 1 \"\" Outbox\n.nh\n.ad l\n.SH NAME\n{} \\- {}.SH SYNOPSIS\n{}", name, name,
                     roff_line(summary), roff_line(usage));
}

std::string command_page(const Command& command) {
  std::string page = page_head(page_name(command), command.summary, usage_of(command));
  if (!command.details.empty()) page += ".SH DESCRIPTION\n" + roff_line(command.details);
  if (!command.arguments.empty()) page += ".SH ARGUMENTS\n";
  for (const Argument& argument : command.arguments) page += roff_entry(argument.name, argument.help);
  page += ".SH OPTIONS\n" + roff_options(command.options) + roff_options(global_options());
  return page + ".SH EXAMPLES\n.nf\n" + roff_line(join(command.examples, "\n")) +
         ".fi\n.SH SEE ALSO\n.BR outbox (1)\n";
}

std::string program_page(const std::vector<Command>& all) {
  std::string page = page_head("outbox", kPurpose, "outbox COMMAND [OPTIONS]") + ".SH COMMANDS\n";
  for (const auto& [audience, title] : kAudiences) {
    page += fmt::format(".SS For {}\n", title);
    for (const Command& command : all) {
      if (command.audience == audience) page += roff_entry(page_name(command) + "(1)", command.summary);
    }
  }
  return page + ".SH OPTIONS\n" + roff_options(global_options()) + ".SH EXIT STATUS\n" +
         roff_line(kExitStatuses) + ".SH FILES\n" +
         roff_entry("./outbox.toml, /etc/outbox/outbox.toml", "The config, unless another is named") +
         roff_entry("share/doc/outbox", "The manual, under the installation's prefix, such as /usr");
}

int run_manual(Context& context) {
  const std::filesystem::path folder = context.required("FOLDER");
  std::filesystem::create_directories(folder);
  const std::vector<Command> all = commands();
  os::write_file(folder / "outbox.1", program_page(all), 0644);
  for (const Command& command : all) {
    os::write_file(folder / (page_name(command) + ".1"), command_page(command), 0644);
  }
  if (context.json()) print_json(Json::object({{"folder", folder.string()}}));
  return 0;
}

}  // namespace

Command manual_command() {
  return {
      .name = "manual",
      .summary = "Write the man pages into a folder",
      .details = "There is one for the program and one for each command. An installation has them already.",
      .arguments = {{.name = "FOLDER", .help = "Where they go; it is made if it is missing"}},
      .examples = {"outbox manual ~/.local/share/man/man1"},
      .run = run_manual};
}

}  // namespace outbox::cli
