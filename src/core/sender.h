// The plug-in interface. A sender makes one call and says what happened; it never sees the database.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/action.h"
#include "core/duration.h"
#include "core/outcome.h"
#include "core/probe.h"
#include "core/settings.h"

namespace outbox {

class BounceMailbox;
class ToolServer;

// hash_of() the call's target, body and account. Equal hashes mean the same call.
struct CallHash {
  std::string hash;
};

// Gate::pass blocks for at most this, unless it first has to ask a probe again. A sender that can't use a
// later pass abandons the call, and reports "try later".
inline constexpr Duration kLongestGateWait = 5s;

class Gate {
 public:
  virtual ~Gate() = default;

  // Call at most once, when all is prepared and the first irreversible byte can leave at once. True: the
  // attempt is on record; send without delay. False: abandon without trace. Never throws, so it is safe in
  // a C callback.
  virtual bool pass(const CallHash& call_hash) = 0;
};

class Sender {
 public:
  virtual ~Sender() = default;

  // Runs on many threads at once. Nothing irreversible happens unless gate.pass() returned true, and
  // nothing is ever repeated. The destination's timeout bounds the preparation, and again the time from
  // the pass to the reply; the wait at the gate counts towards neither. The outcome holds no secret, and is
  // ignored if the gate refused. An exception means "try later" before the pass and "unknown" after it.
  virtual Outcome send(const Action& action, Gate& gate) = 0;

  // Proves that the destination can be reached, sending nothing. Says what was proved, or throws Error.
  virtual std::string check() = 0;

  // The name under which the receiver knows this call, for a person who has to look for it.
  virtual std::string reference(const Action& action) const { return action.id; }

  // Null unless the receiver offers tools, as core/tool_server.h describes. It lives as long as the sender.
  virtual ToolServer* tool_server() { return nullptr; }
};

// What the rest of Outbox knows about a destination's sender.
struct Description {
  // What a payload must look like; docs/senders.md has the format, and src/sql/payload enforces it.
  Json shape;
  Duration timeout{};
  // Set if each call carries `action.id` as an idempotency key: how long the receiver honours it.
  std::optional<Duration> key_lifetime;
};

// Both functions throw Error(bad_input) on a bad setting. Neither reads a secret or touches the network.
struct SenderKind {
  std::string_view name;
  Description (*describe)(const Settings& settings);
  std::unique_ptr<Sender> (*create)(const Settings& settings);

  // A kind may also bring a way to probe, which destinations of every kind can use: a probe's table that
  // has the setting `probe_setting` is made by `create_probe`. `destination` is the table around it.
  std::string_view probe_setting;
  std::unique_ptr<Probe> (*create_probe)(const Settings& probe, const Settings& destination) = nullptr;

  // One kind brings the OAuth client, which destinations of every kind can use: it makes a secret from the
  // table `oauth`.
  std::shared_ptr<Secret> (*create_oauth_secret)(const Settings& oauth) = nullptr;

  // A kind that sends mail may bring a way to read a destination's table `bounces`, as core/bounces.h
  // describes.
  std::shared_ptr<BounceMailbox> (*create_mailbox)(const Settings& destination) = nullptr;
};

}  // namespace outbox
