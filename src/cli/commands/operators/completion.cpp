// Shell completion, made from the commands' data. Both shells get one function, which finds the command
// among the words typed so far and offers what may follow it; where it offers nothing, files are completed.
#include <fmt/core.h>

#include <map>
#include <set>

#include "cli/commands/commands.h"
#include "cli/framework/output.h"
#include "cli/framework/parser.h"
#include "core/error.h"
#include "core/text.h"

namespace outbox::cli {
namespace {

constexpr std::string_view kOffersFunction =
    R"sh(# _outbox_offers CURRENT EARLIER...: prints the words that may come next.
_outbox_offers() {
  local current=$1 name='' word value=''
  shift
  for word in "$@"; do
    [[ $word == '=' ]] && continue
    if [[ -n $value ]]; then value=''; continue; fi
    case $word in
      --) return ;;
      @VALUED@) value=yes ;;
      -*) ;;
      *) name="$name$word " ;;
    esac
  done
  [[ -n $value ]] && return
  if [[ $current == -* ]]; then
    echo '@GLOBAL@'
    case $name in
@OPTIONS@    esac
  else
    case $name in
@NAMES@    esac
  fi
}
)sh";

constexpr std::string_view kBashCompletion = R"sh(
_outbox() {
  local offers current=${COMP_WORDS[COMP_CWORD]}
  offers=$(_outbox_offers "$current" "${COMP_WORDS[@]:1:COMP_CWORD-1}")
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
}
complete -o default -F _outbox outbox
)sh";

constexpr std::string_view kZshCompletion = R"sh(
_outbox() {
  local -a offers
  offers=($(_outbox_offers "$words[CURRENT]" "${(@)words[2,CURRENT-1]}"))
  compadd -a offers || _files
}
if [[ $funcstack[1] == _outbox ]]; then _outbox; else compdef _outbox outbox; fi
)sh";

std::string offers_function() {
  std::set<std::string> valued;
  const auto spell = [&](const std::vector<Option>& options) {
    std::vector<std::string> words;
    for (const Option& option : options) {
      words.push_back("--" + option.name);
      if (!option.value.empty()) valued.insert(words.back());
    }
    return join(words, " ");
  };
  std::string options;
  std::map<std::string, std::set<std::string>> next_words;
  for (const Command& command : commands()) {
    options += fmt::format("      '{} '*) echo '{}' ;;\n", command.name, spell(command.options));
    std::string earlier;
    for (const std::string_view word : split(command.name, ' ')) {
      next_words[earlier].emplace(word);
      earlier.append(word).append(" ");
    }
  }
  std::string names;
  for (const auto& [earlier, words] : next_words) {
    names += fmt::format("      '{}') echo '{}' ;;\n", earlier, join({words.begin(), words.end()}, " "));
  }
  std::string text = replace_all(kOffersFunction, "@GLOBAL@", spell(global_options()));
  text = replace_all(text, "@VALUED@", join({valued.begin(), valued.end()}, "|"));
  return replace_all(replace_all(text, "@OPTIONS@", options), "@NAMES@", names);
}

int run_completion(Context& context) {
  const std::string& shell = context.required("SHELL");
  if (shell != "bash" && shell != "zsh") {
    throw BadInput("SHELL must be bash or zsh, not \"{}\"", shell);
  }
  const std::string script = shell == "bash" ? offers_function().append(kBashCompletion)
                                             : "#compdef outbox\n" + offers_function().append(kZshCompletion);
  context.json() ? print_json(Json::object({{"script", script}})) : print_lines(trim(script));
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes commands and options in a shell",
          .details = "An installation has both scripts already, where the shells look for them.",
          .arguments = {{.name = "SHELL", .help = "bash or zsh"}},
          .examples = {"source <(outbox completion bash)"},
          .run = run_completion};
}

}  // namespace outbox::cli
