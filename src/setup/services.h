// The services that Outbox installs, and where their files are. These must agree with the units in systemd/.
#pragma once

namespace outbox::setup {

inline constexpr const char* kConfigFolder = "/etc/outbox";
inline constexpr const char* kConfigFile = "/etc/outbox/outbox.toml";
inline constexpr const char* kSecretsFolder = "/etc/outbox/credentials";
inline constexpr const char* kStateFolder = "/var/lib/outbox";
// A reviewer's URL for root's own commands, where the config's URL is a secret of the dispatcher's.
inline constexpr const char* kRootUrlFile = "/etc/outbox/root-database-url";

struct Service {
  // Of the unit, without ".service", and of the user that it runs as.
  const char* name;
  // One of store::kRoles.
  const char* role;
  // Where its OUTBOX_DATABASE_URL is set. Null for the dispatcher, whose URL is the config's.
  const char* environment_file;
};

inline constexpr Service kDispatcher{"outbox", "dispatcher", nullptr};
inline constexpr Service kWeb{"outbox-web", "web", "/etc/outbox/web.env"};
inline constexpr Service kDrill{"outbox-drill", "reviewer", "/etc/outbox/drill.env"};

// Those that run all the time, in the order in which they are started.
inline constexpr const Service* kDaemons[] = {&kDispatcher, &kWeb};

}  // namespace outbox::setup
