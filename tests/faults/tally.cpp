#include "tally.h"

#include <fmt/format.h>

#include <functional>

namespace outbox::faults {
namespace {

std::string head_of(const std::vector<std::string>& titles) {
  return fmt::format("\n| Destination | {} |\n| --- | {} |\n", fmt::join(titles, " | "),
                     fmt::join(std::vector<std::string>(titles.size(), "---"), " | "));
}

std::string row_of(const std::string& name, const std::vector<int>& figures) {
  return fmt::format("| {} | {} |\n", name, fmt::join(figures, " | "));
}

}  // namespace

void Tally::count_in(const Entry& entry, bool hidden) {
  ++actions;
  if (!entry.effects.empty()) ++arrived;
  if (entry.effects.size() > 1) ++twice;
  most_effects = std::max(most_effects, static_cast<int>(entry.effects.size()));
  if (entry.doubted || entry.shown_unfinished) ++left_for_person;
  if (entry.reply_spoilt()) ++spoilt_replies;
  if (entry.doubted) ++(entry.reply_spoilt() ? doubted_by_reply : doubted_by_fault);
  if (entry.missing_when_doubted) ++doubted_and_missing;
  if (hidden || entry.count(Conduct::answer_400) + entry.count(Conduct::answer_429) > 0) ++misled;
}

std::string tables_of(const std::map<Route, Tally>& tallies) {
  std::string honest;
  std::string misleading;
  std::vector<int> total;
  for (const auto& [route, tally] : tallies) {
    if (breaks_assumption(route)) {
      misleading += row_of(name_of(route), {tally.actions, tally.misled, tally.twice, tally.left_for_person,
                                            tally.most_effects});
      continue;
    }
    const std::vector figures{tally.actions,
                              tally.arrived,
                              tally.twice,
                              tally.left_for_person,
                              tally.spoilt_replies,
                              tally.doubted_by_reply,
                              tally.doubted_by_fault,
                              tally.doubted_and_missing};
    honest += row_of(name_of(route), figures);
    total.resize(figures.size());
    std::transform(total.begin(), total.end(), figures.begin(), total.begin(), std::plus());
  }
  if (!honest.empty()) {
    honest = head_of({"Actions", "Arrived", "Twice", "Left for a person", "Bad replies",
                      "In doubt from those", "In doubt from other faults", "Of which not arrived"}) +
             honest + row_of("all", total);
  }
  if (misleading.empty()) return honest;
  return honest + head_of({"Actions", "Misreported", "Twice or more", "Left for a person", "Most effects"}) +
         misleading;
}

}  // namespace outbox::faults
