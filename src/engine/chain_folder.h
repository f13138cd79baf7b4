// The heads of the log's chain in the state folder, where the database's owner can't reach them:
//
//   chain/head-OUTBOX_ID   holds the latest head that a dispatcher here has computed
//   chain/lost-HEAD        a dispatcher held this head, and then found a chain without it
//   chain/accepted-HEAD    an operator knows why the chain lacks this head
//
// Nothing is ever removed. Failures are Errors that name the path.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/chain.h"
#include "core/state_folder.h"

namespace outbox::engine {

class ChainFolder {
 public:
  struct Content {
    std::map<std::string, chain::Head> latest;  // by outbox id
    std::set<chain::Head> lost;
    std::set<chain::Head> accepted;
  };

  explicit ChainFolder(const std::string& state_dir) : path_(state_dir + "/" + kChainFolder) {}
  const std::string& path() const { return path_; }

  // Empty if there is no such folder.
  Content read() const;

  void write_latest(const std::string& outbox_id, const chain::Head& head) const;
  void add_lost(const chain::Head& head) const;
  // It doesn't make the folder, which must belong to the dispatcher's user.
  void add_accepted(const chain::Head& head) const;

 private:
  std::string path_;
};

}  // namespace outbox::engine
