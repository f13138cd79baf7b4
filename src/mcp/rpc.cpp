#include "mcp/rpc.h"

namespace outbox::mcp {

Json Rejection::response(const Json& id) const {
  return rpc_error(id, code_, what(), data_);
}

Json rpc_result(const Json& id, Json result) {
  Json response = Json::object({{"jsonrpc", "2.0"}, {"id", id}});
  response.set("result", std::move(result));
  return response;
}

Json rpc_error(const Json& id, int code, std::string_view message, const Json& data) {
  Json error = Json::object({{"code", code}, {"message", message}});
  if (!data.is_null()) error.set("data", data);
  return Json::object({{"jsonrpc", "2.0"}, {"id", id}, {"error", error}});
}

}  // namespace outbox::mcp
