#include "engine/chain_folder.h"

#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "os/files.h"

namespace outbox::engine {
namespace {

chain::Head head_in(std::string_view text, const std::string& file) {
  const auto head = chain::Head::parse(trim(text));
  if (!head) throw Failed("{} names no head of the log's chain: move it out of its folder", file);
  return *head;
}

}  // namespace

ChainFolder::Content ChainFolder::read() const {
  Content content;
  std::error_code problem;
  for (std::filesystem::directory_iterator entry(path_, problem), end; entry != end;
       entry.increment(problem)) {
    const std::string file = entry->path();
    const std::string name = entry->path().filename();
    const std::string rest = name.substr(name.find('-') + 1);
    if (name.starts_with("head-")) content.latest[rest] = head_in(os::read_text_file(file, 1024), file);
    if (name.starts_with("lost-")) content.lost.insert(head_in(rest, file));
    if (name.starts_with("accepted-")) content.accepted.insert(head_in(rest, file));
  }
  if (problem && problem != std::errc::no_such_file_or_directory)
    throw Failed("cannot list {}: {}", path_, problem.message());
  return content;
}

void ChainFolder::write_latest(const std::string& outbox_id, const chain::Head& head) const {
  os::make_private_folder(path_);
  os::write_file(path_ + "/head-" + outbox_id, head.text() + "\n");
}

void ChainFolder::add_lost(const chain::Head& head) const {
  os::make_private_folder(path_);
  os::write_file(path_ + "/lost-" + head.text(), "");
}

void ChainFolder::add_accepted(const chain::Head& head) const {
  os::write_file(path_ + "/accepted-" + head.text(), "");
}

}  // namespace outbox::engine
