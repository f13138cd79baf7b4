// JSON-RPC's responses, and the error codes that it and MCP define.
#pragma once

#include <string>

#include "core/error.h"
#include "core/json.h"

namespace outbox::mcp {

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kUnsupportedRevision = -32022;

// A message that is turned away before any method runs.
class Rejection : public Error {
 public:
  Rejection(int code, const std::string& message, Json data = {})
      : Error(Failure::bad_input, message), code_(code), data_(std::move(data)) {}

  int code() const { return code_; }
  Json response(const Json& id) const;

 private:
  int code_;
  Json data_;
};

Json rpc_result(const Json& id, Json result);
Json rpc_error(const Json& id, int code, std::string_view message, const Json& data = {});

}  // namespace outbox::mcp
