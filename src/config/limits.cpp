#include "config/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/frequency.h"
#include "core/error.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr std::int64_t kMostMinorUnits = 999'999'999'999'999'999;
constexpr int kMostPassesInPeriod = 1'000'000;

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

Json read_rate(const Settings& destination, std::string_view text) {
  std::optional<Json> rate = parse_frequency(text, kMostPassesInPeriod);
  if (!rate) {
    destination.fail("rate",
                     R"(must be like "60/1m": from 1 to 1,000,000 calls, in a period of up to a year)");
  }
  return std::move(*rate);
}

}  // namespace

void read_limits(const Settings& destination, Json& guards) {
  if (const Settings* amount = destination.table("amount")) read_amount(*amount, guards);
  if (const auto rate = destination.text("rate")) guards.set("rate", read_rate(destination, *rate));
}

}  // namespace outbox::config
