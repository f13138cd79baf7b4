#include "config/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr std::int64_t kMostMinorUnits = 999'999'999'999'999'999;
constexpr int kMostPassesInPeriod = 1'000'000;
constexpr Duration kLongestRatePeriod = 366 * 24h;

bool is_currency_code(const std::string& text) {
  return text.size() == 3 && std::ranges::all_of(text, [](unsigned char c) { return std::isalpha(c) != 0; });
}

std::string read_money_path(const Settings& amount, std::string_view name, const char* fallback) {
  std::string path = amount.text(name).value_or(fallback);
  if (path.empty() || path.starts_with('.') || path.ends_with('.') || path.find("..") != std::string::npos) {
    amount.fail(name, R"(must name a member of the payload, like "amount" or "amount_money.amount")");
  }
  return path;
}

void read_currency_limits(const Settings& amount, std::string_view name, Json& guards) {
  const Settings* table = amount.table(name);
  if (table == nullptr) return;
  Json limits = Json::object();
  for (const std::string& currency : table->names()) {
    if (!is_currency_code(currency)) table->fail(currency, "must be a three-letter currency code, like usd");
    if (limits.find(ascii_lower(currency)) != nullptr) table->fail(currency, "is listed twice");
    limits.set(ascii_lower(currency), table->integer(currency, 0, kMostMinorUnits));
  }
  if (limits.members().empty()) amount.fail(name, "must list a currency, like { usd = 10000 } for $100.00");
  guards.set(name, std::move(limits));
}

void read_amount(const Settings& amount, Json& guards) {
  Json spec = Json::object({{"field", read_money_path(amount, "field", "amount")}});
  if (const auto currency = amount.text("currency")) {
    if (!is_currency_code(*currency)) amount.fail("currency", "must be a three-letter code, like usd");
    if (amount.text("currency_field")) amount.fail("currency", "can't be used together with currency_field");
    spec.set("currency", ascii_lower(*currency));
  } else {
    spec.set("currency_field", read_money_path(amount, "currency_field", "currency"));
    if (spec["field"] == spec["currency_field"]) amount.fail("currency_field", "must differ from field");
  }
  guards.set("amount", std::move(spec));
  read_currency_limits(amount, "approve_above", guards);
  read_currency_limits(amount, "daily_cap", guards);
}

// Zero if `text` is no length of time. A bare unit means one of it.
Duration rate_period(const std::string& text) {
  try {
    return parse_duration(!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 ? "1" + text
                                                                                                  : text);
  } catch (const Error&) {
    return 0ms;
  }
}

Json read_rate(const Settings& destination, std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const std::string digits(trim(text.substr(0, slash)));
  int count = 0;
  const char* end = digits.data() + digits.size();
  const bool is_number = std::from_chars(digits.data(), end, count).ptr == end;
  const Duration period = rate_period(std::string(trim(text.substr(std::min(slash + 1, text.size())))));
  if (!is_number || count < 1 || count > kMostPassesInPeriod || period <= 0ms ||
      period > kLongestRatePeriod) {
    destination.fail("rate",
                     R"(must be like "60/1m": from 1 to 1,000,000 calls, in a period of up to a year)");
  }
  return Json::object({{"count", count},
                       {"period_ms", period.count()},
                       {"text", fmt::format("{} in {}", count, format_duration(period))}});
}

}  // namespace

void read_limits(const Settings& destination, Json& guards) {
  if (const Settings* amount = destination.table("amount")) read_amount(*amount, guards);
  if (const auto rate = destination.text("rate")) guards.set("rate", read_rate(destination, *rate));
}

}  // namespace outbox::config
