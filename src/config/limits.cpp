// The guards on how much leaves: `amount` with its limits, and `rate`.

#include <algorithm>
#include <cctype>

#include "config/readers.h"
#include "core/text.h"

namespace outbox::config {
namespace {

constexpr std::int64_t kMostMinorUnits = 999'999'999'999'999'999;
constexpr int kLargestCurrencyExponent = 8;
constexpr int kMostPassesInPeriod = 1'000'000;

bool is_currency_code(const std::string& text) {
  return text.size() == 3 && std::ranges::all_of(text, [](unsigned char c) { return std::isalpha(c) != 0; });
}

std::string read_money_path(const Settings& amount, std::string_view name, const Json& fallback) {
  std::string path = amount.text(name).value_or(fallback.text());
  if (path.empty() || path.starts_with('.') || path.ends_with('.') || path.find("..") != std::string::npos) {
    amount.fail(name, R"(must name a member of the payload, like "amount" or "amount_money.amount")");
  }
  return path;
}

// A table of whole numbers, by currency in lower case; null if it isn't set.
Json read_by_currency(const Settings& amount, std::string_view name, std::int64_t most) {
  const Settings* table = amount.table(name);
  if (table == nullptr) return {};
  Json numbers = Json::object();
  for (const std::string& currency : table->names()) {
    if (!is_currency_code(currency)) table->fail(currency, "must be a three-letter currency code, like usd");
    if (numbers.find(ascii_lower(currency)) != nullptr) table->fail(currency, "is listed twice");
    numbers.set(ascii_lower(currency), table->integer(currency, 0, most));
  }
  return numbers;
}

void read_currency_limits(const Settings& amount, std::string_view name, Json& guards) {
  Json limits = read_by_currency(amount, name, kMostMinorUnits);
  if (limits.is_null()) return;
  if (limits.members().empty()) amount.fail(name, "must list a currency, like { usd = 10000 } for $100.00");
  guards.set(name, std::move(limits));
}

// Where a payload has its amount and how that is written, as in src/sql/guards/amount.sql. `base` gives the
// defaults.
Json read_amount_format(const Settings& amount, const Json& base) {
  Json format = Json::object({{"field", read_money_path(amount, "field", base["field"])}});
  // The base's currency belongs to the base's amount.
  const bool inherits = format["field"] == base["field"] && !amount.text("currency_field");
  if (const auto currency = amount.text("currency")) {
    if (!is_currency_code(*currency)) amount.fail("currency", "must be a three-letter code, like usd");
    if (amount.text("currency_field")) amount.fail("currency", "can't be used together with currency_field");
    format.set("currency", ascii_lower(*currency));
  } else if (inherits && base.find("currency") != nullptr) {
    format.set("currency", base["currency"]);
  } else {
    format.set("currency_field",
               read_money_path(amount, "currency_field", inherits ? base["currency_field"] : "currency"));
    if (format["field"] == format["currency_field"]) amount.fail("currency_field", "must differ from field");
  }
  if ((amount.text("unit") ? amount.choice("unit", {"minor", "major"}) : base["unit"].text()) == "major") {
    format.set("unit", "major");
  }
  Json exponents = base["exponents"];
  const Json own_exponents = read_by_currency(amount, "exponents", kLargestCurrencyExponent);
  for (const auto& [currency, digits] : own_exponents.members()) exponents.set(currency, digits);
  if (!exponents.is_null()) format.set("exponents", std::move(exponents));
  return format;
}

}  // namespace

void read_limits(const Settings& settings, Destination& destination) {
  Json& guards = destination.guards;
  Json format = Json::object({{"field", "amount"}, {"currency_field", "currency"}});
  if (const Settings* table = settings.table("amount_format")) {
    format = read_amount_format(*table, format);
    destination.description.shape.set("amount_format", format);
  }
  if (const Settings* amount = settings.table("amount")) {
    guards.set("amount", read_amount_format(*amount, format));
    read_currency_limits(*amount, "approve_above", guards);
    read_currency_limits(*amount, "daily_cap", guards);
  }
  if (const auto text = settings.text("rate")) {
    const std::optional<Json> rate = parse_frequency(*text, kMostPassesInPeriod);
    if (!rate)
      settings.fail("rate",
                    R"(must be like "60/1m": from 1 to 1,000,000 calls, in a period of up to a year)");
    guards.set("rate", *rate);
  }
}

}  // namespace outbox::config
