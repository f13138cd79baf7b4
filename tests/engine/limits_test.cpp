// Amounts, caps, rates and only_if, from the config through the real dispatcher to a receiver.
#include <fmt/core.h>

#include <atomic>
#include <csignal>

#include "fixture.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;

class Limits : public EngineTest {
 protected:
  Json charge(const std::string& key, const std::string& amount, const std::string& currency = "usd") {
    return enqueue(key, "api",
                   fmt::format(R"({{"key":"{}","amount":{},"currency":"{}"}})", key, amount, currency));
  }
  static std::string count_of(const std::string& state) {
    return "SELECT count(*) FROM outbox.actions WHERE state = '" + state + "'";
  }
  std::string only_if() const {
    return "only_if = { url = '" + books.url() + "/{key}', pointer = '/status', equals = 'unpaid' }\n";
  }

  std::atomic<int> books_status = 200;
  std::atomic<bool> paid = false;
  sandbox::HttpReceiver books{[this](const sandbox::HttpRequest&) {
    return sandbox::HttpReply{.status = books_status,
                              .body = paid ? R"({"status":"paid"})" : R"({"status":"unpaid"})"};
  }};
};

TEST_F(Limits, AnAmountIsWholeMinorUnitsAndIsShownInItsCurrency) {
  configure(http_toml("api", "amount = {}"));
  for (const char* amount : {"19.99", "20.00", "0", "-5", "\"5\"", "null", "1e30", "5,\"Amount\":9"}) {
    EXPECT_THROW(charge("bad", amount), store::SqlError) << amount;
  }
  EXPECT_THROW(charge("bad", "5", "us$"), store::SqlError);
  for (const auto& [currency, shown] : {std::pair("jpy", "¥700"), {"USD", "$7.00"}, {"kWd", "KWD 0.700"}}) {
    charge(currency, "700", currency);
    EXPECT_THAT(run_outbox({"show", currency, "--config", config_path()},
                           {.env = {{"OUTBOX_DATABASE_URL", database().url("rita")}}})
                    .out,
                HasSubstr(shown));
  }
  EXPECT_THROW(sql(R"(SELECT outbox.edit('jpy', '{"amount": 1.5, "currency": "jpy"}'))"), store::SqlError);
}

TEST_F(Limits, AProvidersExponentsShowAnAmountButTurnNoGuardOn) {
  configure(
      http_toml("api",
                "preset = 'stripe'\namount = { approve_above = { mga = 100 }, exponents = { ugx = 0 } }") +
      http_toml("plain", "preset = 'stripe'"));
  EXPECT_THAT(charge("mga", "5000000", "mga")["flags"].dump(),
              HasSubstr("MGA 5,000,000 is more than the MGA 100 "));
  EXPECT_THAT(charge("isk", "5000000", "ISK")["flags"].dump(), HasSubstr("ISK 50,000.00 is in a currency"));
  EXPECT_THAT(charge("ugx", "500", "ugx")["flags"].dump(), HasSubstr("UGX 500 is in a currency"));
  EXPECT_EQ(sql("SELECT outbox.inspect('isk') #>> '{action,amount}'"), "ISK 50,000.00");
  EXPECT_EQ(enqueue("customer", "plain", R"({"email": "kim@example.com"})")["state"], "held");
  EXPECT_EQ(
      sql("SELECT shape #>> '{amount_format,exponents,mga}' FROM outbox.destinations WHERE name = 'plain'"),
      "0");
}

TEST_F(Limits, MajorUnitsAreCountedExactly) {
  const auto daemon = start_with(R"(preset = 'paypal'
      amount = { approve_above = { usd = 500, jpy = 500 }, daily_cap = { usd = 530, jpy = 900 } })");
  const auto order = [&](const std::string& key, const std::string& value, const char* code = "USD",
                         const char* more = "") {
    return enqueue(key, "api",
                   fmt::format(R"({{"purchase_units":[{{"amount":{{"value":{},"currency_code":"{}"}}}}{}]}})",
                               value, code, more));
  };
  for (const char* value : {R"("5.001")", R"("0.00")", R"("-5")", R"("1e2")", R"("5,00")", R"(" 5")",
                            R"("5.")", R"("")", R"("10000000000000000")", "null", "true", "[5]"}) {
    EXPECT_THROW(order("bad", value), store::SqlError) << value;
  }
  EXPECT_THROW(order("bad", R"("5.50")", "JPY"), store::SqlError);
  EXPECT_THAT(order("large", R"("5.01")")["flags"].dump(), HasSubstr("$5.01 is more than the $5.00"));
  EXPECT_THAT(order("yen", R"("501")", "JPY")["flags"].dump(), HasSubstr("¥501 is more than the ¥500"));
  EXPECT_THAT(order("huge", R"("9999999999999999.99")")["flags"].dump(),
              HasSubstr("$9,999,999,999,999,999.99"));
  EXPECT_THAT(order("two", "1", "USD", R"(,{"amount":{"value":"9000"}})")["flags"].dump(),
              HasSubstr("other_amounts"));
  EXPECT_EQ(sql("SELECT outbox.inspect('two') #>> '{action,amount}'"), "$1.00 and more");

  for (const auto& [key, value] : {std::pair("a", R"("5.00")"), {"b", "0.1"}, {"c", R"("0.200")"}}) {
    order(key, value);
    ASSERT_TRUE(reaches(key, "sent"));
  }
  order("over", R"("0.01")");
  ASSERT_TRUE(reaches("over", "needs_approval"));
  EXPECT_THAT(action("over")["flags"].dump(), HasSubstr("$0.01 would take api over its cap of $5.30"));
}

TEST_F(Limits, ALargeAmountOrAnUnlistedCurrencyNeedsApproval) {
  const auto daemon =
      start_with("amount = { approve_above = { USD = 100000 }, daily_cap = { usd = 900000 } }");
  EXPECT_THAT(charge("large", "100001", "Usd")["flags"].dump(),
              HasSubstr("$1,000.01 is more than the $1,000.00"));
  EXPECT_EQ(charge("euro", "1", "eur")["state"], "needs_approval");
  charge("limit", "100000");
  ASSERT_TRUE(reaches("limit", "sent"));
  EXPECT_EQ(arrivals.order().size(), 1);
  sql("SELECT outbox.approve('euro')");
  EXPECT_TRUE(reaches("euro", "sent"));
}

TEST_F(Limits, ACapHoldsUnderConcurrentSendsAndARestart) {
  configure(http_toml("api", "concurrency = 16\namount = { daily_cap = { usd = 1000 } }"));
  for (int i = 0; i < 30; ++i) charge("c" + std::to_string(i), "100");
  auto daemon = start();
  ASSERT_TRUE(gives(count_of("needs_approval"), "20"));
  ASSERT_TRUE(gives(count_of("sent"), "10"));
  daemon.reset();
  daemon = start();
  charge("more", "1");
  ASSERT_TRUE(reaches("more", "needs_approval"));
  EXPECT_EQ(arrivals.order().size(), 10);
  sql("SELECT outbox.approve('more')");
  EXPECT_TRUE(reaches("more", "sent"));
}

TEST_F(Limits, TheReceiverNeverSeesMoreThanTheRateAcrossARestart) {
  std::mutex mutex;
  std::vector<std::chrono::steady_clock::time_point> times;
  respond = [&](const std::string&, int) {
    const std::lock_guard lock(mutex);
    times.push_back(std::chrono::steady_clock::now());
    return sandbox::HttpReply{};
  };
  configure(http_toml("api", "rate = '3/400ms'"));
  for (int i = 0; i < 12; ++i) enqueue("r" + std::to_string(i), "api");
  auto daemon = start();
  ASSERT_TRUE(arrivals.wait_for("r3"));
  daemon->signal(SIGTERM);
  daemon->wait();
  daemon = start();
  ASSERT_TRUE(gives(count_of("sent"), "12"));
  const std::lock_guard lock(mutex);
  for (std::size_t i = 3; i < times.size(); ++i) EXPECT_GE(times[i] - times[i - 3], 400ms) << i;
}

TEST_F(Limits, AgentsTakeTurnsUnderARate) {
  configure(http_toml("api", "rate = '1/20ms'"));
  for (int i = 0; i < 6; ++i) enqueue("flood" + std::to_string(i), "api");
  database().connect("bob").query(R"(SELECT outbox.enqueue('single', 'api', '{"key": "single"}'))");
  const auto daemon = start();
  ASSERT_TRUE(gives(count_of("sent"), "7"));
  EXPECT_EQ(arrivals.order().at(1), "single");
}

TEST_F(Limits, WhatWaitsOnARateSaysSo) {
  const auto daemon = start_with("rate = '1/h'");
  flush();
  EXPECT_THAT(enqueue("next", "api")["warnings"].dump(), HasSubstr("reached its rate of 1 in 1h"));
}

TEST_F(Limits, OnlyIfWaitsForAnAnswerAndANoNeedsApproval) {
  books_status = 500;
  const auto daemon = start_with(only_if());
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "retrying"));
  paid = true;
  books_status = 200;
  ASSERT_TRUE(reaches("a", "needs_approval"));
  EXPECT_THAT(action("a")["flags"].dump(), HasSubstr("expected /status to be"));
  EXPECT_EQ(arrivals.count("a"), 0);
  sql("SELECT outbox.approve('a')");
  EXPECT_TRUE(reaches("a", "sent"));
}

TEST_F(Limits, ANoBarsTheRepeatOfACallInDoubt) {
  respond = [this](const std::string&, int) {
    paid = true;
    return sandbox::HttpReply{.drop = true};
  };
  const auto daemon = start_with(only_if() + "idempotency = { header = 'Idempotency-Key', window = '24h' }");
  enqueue("a", "api");
  ASSERT_TRUE(reaches("a", "in_doubt"));
  EXPECT_THAT(action("a")["error"].text(), HasSubstr("only_if"));
  EXPECT_EQ(arrivals.count("a"), 1);
}

TEST_F(Limits, ABadSettingIsRefusedWithItsLine) {
  for (const char* setting :
       {"rate = '60'", "rate = '0/1m'", "rate = '5/0s'", "rate = '1.5/1m'", "only_if = {}",
        "amount = { daily_cap = { usd = 9.5 } }", "amount = { daily_cap = { dollars = 9 } }",
        "amount = { approve_above = {} }", "amount = { feild = 'x' }"}) {
    os::write_file(file("bad.toml"), std::string("[destinations.a]\nkind = 'http'\nurl = '") +
                                         receiver.url() + "'\n" + setting);
    EXPECT_THAT(run_outbox({"migrate", "--config", file("bad.toml")},
                           {.env = {{"OUTBOX_DATABASE_URL", database().url("owner")}}})
                    .err,
                HasSubstr("bad.toml:4"))
        << setting;
  }
}

}  // namespace
}  // namespace outbox::test
