#include "mcp/revisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/crypto.h"
#include "core/text.h"
#include "mcp/rpc.h"

namespace outbox::mcp {
namespace {

constexpr std::string_view kModernRevision = "2026-07-28";
// Newest first. For a server of tools, each only adds members that older clients ignore.
constexpr std::array<std::string_view, 5> kLegacyRevisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                           "2024-11-05", "2024-10-07"};

constexpr std::string_view kRevisionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view kServerKey = "io.modelcontextprotocol/serverInfo";

bool is_legacy_revision(std::string_view revision) {
  return std::ranges::count(kLegacyRevisions, revision) != 0;
}

Json known_revisions() {
  Json all = Json::array({kModernRevision});
  for (const std::string_view revision : kLegacyRevisions) all.push_back(revision);
  return all;
}

Json server_info() {
  return Json::object({{"name", "outbox"}, {"version", OUTBOX_VERSION}});
}

Json server_capabilities() {
  return Json::object({{"tools", Json::object()}});
}

// Null where a value on the way isn't an object.
const Json& member_if_any(const Json& value, std::string_view name) {
  static const Json none;
  return value.is_object() ? value[name] : none;
}

const Json& meta_member(const Json& message, std::string_view key) {
  return member_if_any(member_if_any(member_if_any(message, "params"), "_meta"), key);
}

// A name that a header can't hold as it is comes as =?base64?...?=. Nothing if the header is malformed.
std::optional<std::string> name_in_header(std::string_view value) {
  constexpr std::string_view kStart = "=?base64?";
  constexpr std::string_view kEnd = "?=";
  if (std::ranges::any_of(value, [](unsigned char byte) { return byte > 0x7e; })) return std::nullopt;
  if (!value.starts_with(kStart) || !value.substr(kStart.size()).ends_with(kEnd)) return std::string(value);
  const std::string_view encoded = value.substr(kStart.size(), value.size() - kStart.size() - kEnd.size());
  auto name = from_base64(encoded);
  // from_base64() is lenient, and a gateway that isn't would see another name.
  return name && to_base64(*name) == encoded ? name : std::nullopt;
}

void require_header(std::string_view header, const std::optional<std::string>& sent, const Json& in_body) {
  if (!in_body.is_string() || sent == in_body.string()) return;
  throw Rejection(kHeaderMismatch, fmt::format("the header {} must be \"{}\", as in the body", header,
                                               utf8_prefix(in_body.string(), 80)));
}

}  // namespace

Era era_of(const Json& message, const std::optional<MirrorHeaders>& headers) {
  if (headers && !headers->revision.empty() && !is_legacy_revision(headers->revision)) return Era::modern;
  if (member_if_any(message, "method") == "server/discover") return Era::modern;
  const Json& revision = meta_member(message, kRevisionKey);
  const bool modern = revision.is_null() ? !meta_member(message, kCapabilitiesKey).is_null()
                                         : !is_legacy_revision(revision.text());
  return modern ? Era::modern : Era::legacy;
}

void require_known_revision(const std::string& revision) {
  if (revision == kModernRevision || is_legacy_revision(revision)) return;
  const Json known = known_revisions();
  throw Rejection(
      kUnsupportedRevision,
      "unsupported protocol version; this server speaks " + join(texts_of(known.items(), &Json::text), ", "),
      Json::object({{"supported", known}, {"requested", utf8_prefix(revision, 80)}}));
}

void check_modern_request(const Json& request, const std::optional<MirrorHeaders>& headers) {
  const Json& revision = meta_member(request, kRevisionKey);
  if (!revision.is_string()) {
    if (headers && !headers->revision.empty()) require_known_revision(headers->revision);
    throw Rejection(kInvalidParams, fmt::format("params._meta needs the string {}", kRevisionKey));
  }
  if (headers) require_header("MCP-Protocol-Version", headers->revision, revision);
  require_known_revision(revision.string());
  if (!meta_member(request, kCapabilitiesKey).is_object()) {
    throw Rejection(kInvalidParams, fmt::format("params._meta needs the object {}", kCapabilitiesKey));
  }
  if (!headers) return;
  require_header("Mcp-Method", headers->method, request["method"]);
  if (request["method"] == "tools/call") {
    require_header("Mcp-Name", name_in_header(headers->name), request["params"]["name"]);
  }
}

Json initialize_result(const std::string& asked_revision, const std::string& instructions) {
  return Json::object({{"protocolVersion", is_legacy_revision(asked_revision) ? Json(asked_revision)
                                                                              : Json(kLegacyRevisions[0])},
                       {"capabilities", server_capabilities()},
                       {"serverInfo", server_info()},
                       {"instructions", instructions}});
}

Json discover_result(const std::string& instructions) {
  return Json::object({{"supportedVersions", known_revisions()},
                       {"capabilities", server_capabilities()},
                       {"instructions", instructions}});
}

Json result_for(Era era, std::string_view method, Json result) {
  if (era == Era::legacy) {
    result.erase("resultType");
    if (!result["structuredContent"].is_object()) result.erase("structuredContent");
    return result;
  }
  result.set("resultType", "complete");
  // The tools depend on the caller and on the config, and no notification tells of a change.
  if (method == "tools/list" || method == "server/discover")
    result.set("ttlMs", 0).set("cacheScope", "private");
  Json meta = result["_meta"].is_object() ? result["_meta"] : Json::object();
  meta.set(kServerKey, server_info());
  result.set("_meta", std::move(meta));
  return result;
}

}  // namespace outbox::mcp
