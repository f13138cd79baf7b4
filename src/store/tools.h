// A wrapped server's tools and reads, as typed calls of src/sql/tools, which describes the answers. None
// blocks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/actions.h"

namespace outbox::store {

// [{"tool", "is_read"}], as the dispatcher last listed them.
Json tools(Connection& database, const std::string& destination);

// Both give {"outcome", ...}. With no `tool`, the request is to list the tools again.
Json ask_read(Connection& database, const std::string& destination, const OptionalText& tool,
              const Json& arguments);
Json fetch_read(Connection& database, const std::string& id);
void cancel_read(Connection& database, const std::string& id);

// The receipt of a queued call, with the tool's whole result.
Json poll_call(Connection& database, const std::string& key);

// The rest is for the active dispatcher.

// Sets up the session, which is then notified of each request.
void prepare_for_reads(Connection& connection);

// {DESTINATION: [{"id", "is_list"}]}, oldest first.
Json waiting_reads(Connection& connection, std::int64_t epoch);

// What a server has listed, and the requests that were made before it did.
struct ToolListing {
  std::string destination;
  Json rules;  // the "tools" of the destination's shape
  std::string tools;
  std::vector<std::string> request_ids;
};

struct TakenRead {
  std::string id;
  std::string tool;
  std::string arguments;  // JSON, as the asker wrote it
};

// Records the list, and returns those of the requests that it shows to be reads.
std::vector<TakenRead> take_reads(Connection& connection, std::int64_t epoch, const ToolListing& listing,
                                  Duration lifetime);
void answer_read(Connection& connection, const std::string& id, const std::string& result);
void fail_reads(Connection& connection, const std::vector<std::string>& ids, const std::string& error);

}  // namespace outbox::store
