#include "stand_in.h"

#include <algorithm>
#include <filesystem>

#include "core/text.h"

namespace outbox::test {

std::string Shown::labels() const {
  return join(texts_of(buttons, [](const auto& button) { return button.first; }), ", ");
}

void StandIn::set_fault(std::optional<Fault> fault) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  faulted_ = 0;
}

int StandIn::faulted_calls() const {
  const std::lock_guard lock(mutex_);
  return faulted_;
}

void StandIn::move_to(const std::string& channel) {
  const std::lock_guard lock(mutex_);
  channel_ = channel;
  messages_.clear();
}

void StandIn::delete_message(const std::string& id) {
  const std::lock_guard lock(mutex_);
  std::erase_if(messages_, [&](const Shown& message) { return message.id == id; });
}

std::vector<Shown> StandIn::messages() const {
  const std::lock_guard lock(mutex_);
  return messages_;
}

Shown* StandIn::find_message(const std::string& id) {
  const auto found = std::ranges::find(messages_, id, &Shown::id);
  return found == messages_.end() ? nullptr : &*found;
}

std::optional<StandIn::Fault> StandIn::fault_for(bool has_quote) {
  if (!fault_ || (fault_ == Fault::refuse_quotes && !has_quote)) return std::nullopt;
  ++faulted_;
  return fault_;
}

std::string StandIn::next_answer(std::size_t seen) const {
  std::string answer;
  const bool came = eventually([&] {
    const std::lock_guard lock(mutex_);
    if (answers_.size() > seen) answer = answers_[seen];
    return answers_.size() > seen;
  });
  return came ? answer : "(no answer)";
}

std::u16string as_utf16(const std::string& text) {
  return std::filesystem::path(text).u16string();
}

std::string as_utf8(const std::u16string& text) {
  return std::filesystem::path(text).string();
}

}  // namespace outbox::test
