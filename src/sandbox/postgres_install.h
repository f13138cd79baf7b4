// Where this machine keeps PostgreSQL's server programs.
#pragma once

#include <string>

namespace outbox::sandbox {

// The folder that holds `postgres` and `initdb`: $OUTBOX_POSTGRES_BIN, or else the first that will do of
// pg_config's, Debian's (newest first) and PATH's. Data can be read only by the major version that wrote it,
// so `major` asks for that one; 0 takes any that Outbox supports. Throws Error, saying what to install.
std::string find_postgres(int major = 0);

}  // namespace outbox::sandbox
