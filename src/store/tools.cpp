#include "store/tools.h"

#include "core/text.h"
#include "store/arguments.h"

namespace outbox::store {
namespace {

std::string uuid_array(const std::vector<std::string>& ids) {
  return "{" + join(ids, ",") + "}";
}

}  // namespace

Json tools(Connection& database, const std::string& destination) {
  return database.json("SELECT outbox.tools($1)", {text_argument("destination", destination)});
}

Json ask_read(Connection& database, const std::string& destination, const OptionalText& tool,
              const Json& arguments) {
  return database.json(
      "SELECT outbox.ask_read($1, $2, $3)",
      {text_argument("destination", destination), tool ? text_argument("tool", *tool) : OptionalText(),
       arguments.is_null() ? OptionalText() : arguments.dump()});
}

Json fetch_read(Connection& database, const std::string& id) {
  return database.json("SELECT outbox.fetch_read($1)", {id});
}

void cancel_read(Connection& database, const std::string& id) {
  database.query("SELECT outbox.cancel_read($1)", {id});
}

Json poll_call(Connection& database, const std::string& key) {
  return database.json("SELECT outbox.poll_call($1)", {key});
}

void prepare_for_reads(Connection& connection) {
  connection.configure_session({{"lock_timeout", "'2s'"},
                                {"statement_timeout", "'12s'"},
                                {"idle_session_timeout", "'20s'"},
                                {"jit", "off"},
                                {"log_parameter_max_length_on_error", "0"}});
  connection.listen("outbox_reads");
}

Json waiting_reads(Connection& connection, std::int64_t epoch) {
  return connection.json("SELECT outbox_private.waiting_reads($1)", {std::to_string(epoch)});
}

std::vector<TakenRead> take_reads(Connection& connection, std::int64_t epoch, const ToolListing& listing,
                                  Duration lifetime) {
  std::vector<TakenRead> reads;
  for (Values& row : connection.query(
           "SELECT * FROM outbox_private.take_reads($1, $2, $3, $4, $5, $6::bigint * interval '1 ms')",
           {std::to_string(epoch), listing.destination, listing.rules.dump(), listing.tools,
            uuid_array(listing.request_ids), std::to_string(lifetime.count())})) {
    reads.push_back({row[0].value_or(""), row[1].value_or(""), std::move(row[2]).value_or("{}")});
  }
  return reads;
}

void answer_read(Connection& connection, const std::string& id, const std::string& result) {
  connection.query("SELECT outbox_private.answer_reads(ARRAY[$1::uuid], 'answered', $2, NULL)", {id, result});
}

void fail_reads(Connection& connection, const std::vector<std::string>& ids, const std::string& error) {
  constexpr std::size_t kMostErrorBytes = 2000;
  connection.query("SELECT outbox_private.answer_reads($1, 'failed', NULL, $2)",
                   {uuid_array(ids), storable(utf8_prefix(error, kMostErrorBytes))});
}

}  // namespace outbox::store
