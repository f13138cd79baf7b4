// A sender kind's side of the suite in contract_test.cpp: a receiver that counts, and settings that reach it.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "core/sender.h"

namespace outbox::test {

// What a receiver does with a call. Only `defer` and `refuse` have no effect, and both quote the secret.
enum class Conduct { accept, defer, refuse, vanish, stall };

class ContractTarget {
 public:
  virtual ~ContractTarget() = default;

  // Settings that reach this receiver, and present `secret` to it.
  virtual Json settings(const Json& secret) const = 0;
  // Holds for each later call. The first conduct is `accept`.
  virtual void behave(Conduct conduct) = 0;
  // Whole calls that arrived, refused ones included.
  virtual int calls() = 0;
  // From now on it can't be reached. It can't be asked for calls() either.
  virtual void go_away() = 0;
};

struct ContractKind {
  SenderKind kind;
  std::unique_ptr<ContractTarget> (*start)();
  // An action that the kind takes, with these members somewhere in its payload.
  Action (*action)(const Json::Object& members);
  // Tells two targets of one kind apart.
  std::string_view suffix;
};

inline void PrintTo(const ContractKind& kind, std::ostream* out) {
  *out << kind.kind.name << kind.suffix;
}

inline constexpr const char* kContractSecret = "open-sesame";

std::vector<ContractKind> contract_kinds();

}  // namespace outbox::test
