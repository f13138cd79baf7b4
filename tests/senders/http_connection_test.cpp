// The gate, hidden repeats, timeouts and TLS.
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdlib>
#include <filesystem>
#include <future>

#include "http/client.h"
#include "http_fixture.h"
#include "os/descriptor.h"
#include "support/certificates.h"

namespace outbox::test {
namespace {

using testing::HasSubstr;
using testing::Not;

sandbox::HttpReceiverOptions https_with(const Certificates& certificates) {
  return {.certificate_file = certificates.certificate_file(), .key_file = certificates.key_file()};
}

std::string https_trusting(const std::string& ca_file) {
  return Json::object({{"ca_file", ca_file}}).dump();
}

void expect_http_down(Sender& sender, const std::string& cause) {
  RecordingGate gate;
  const Outcome outcome = sender.send(http_action(), gate);
  EXPECT_EQ(outcome.fact, Fact::destination_down);
  EXPECT_THAT(outcome.error, HasSubstr(cause));
  EXPECT_THAT(outcome.error, Not(HasSubstr("127.0.0.1")));
  EXPECT_EQ(gate.calls(), 0);
  http_fails([&] { sender.check(); }, cause);
}

// Whether a client that `use` makes sends any byte before it hangs up.
bool http_sends_a_byte(const std::function<void(Sender&)>& use) {
  std::promise<bool> sent;
  const sandbox::TcpServer server([&](sandbox::Peer& peer) { sent.set_value(peer.read(1).has_value()); });
  use(*http_sender(http_url_of(server)));
  auto answer = sent.get_future();
  EXPECT_EQ(answer.wait_for(60s), std::future_status::ready);
  return answer.wait_for(0s) != std::future_status::ready || answer.get();
}

TEST(HttpGate, NoByteLeavesUnlessItPasses) {
  for (const bool open : {false, true}) {
    RecordingGate gate(open);
    EXPECT_EQ(http_sends_a_byte([&](Sender& sender) { sender.send(http_action(), gate); }), open);
    EXPECT_EQ(gate.calls(), 1);
  }
}

TEST(HttpConnections, CheckSendsNothing) {
  EXPECT_FALSE(
      http_sends_a_byte([](Sender& sender) { EXPECT_THAT(sender.check(), HasSubstr("without TLS")); }));
}

TEST(HttpConnections, EachCallHasItsOwnAndALostReplyIsUnknown) {
  const HttpProvider provider({{}, {.drop = true}, {}});
  const auto sender = http_sender(provider.url());
  EXPECT_EQ(http_send(*sender).fact, Fact::delivered);
  EXPECT_EQ(http_send(*sender).fact, Fact::unknown);
  EXPECT_EQ(provider.requests().size(), 2U);
  EXPECT_EQ(provider.connections(), 2);
}

TEST(HttpConnections, AKeptConnectionThatDiesCausesNoRepeat) {
  for (const char* body : {"x=1", ""}) {
    const HttpProvider provider({{}, {.drop = true}, {}});
    http::Client client({.keep_alive = true});
    const http::Request request{.method = "POST", .url = provider.url(), .body = body};
    ASSERT_EQ(client.exchange(request, [] { return true; }).status, 200);
    int asked = 0;
    const http::Response response = client.exchange(request, [&] {
      EXPECT_EQ(provider.connections(), 1);
      return ++asked > 0;
    });
    EXPECT_TRUE(response.request_left);
    EXPECT_EQ(response.status, 0);
    EXPECT_EQ(asked, 1);
    EXPECT_EQ(provider.requests().size(), 2U);
  }
}

TEST(HttpConnections, ASuccessBeforeTheWholeRequestLeftIsUnknown) {
  std::promise<void> finished;
  const sandbox::TcpServer server([&](sandbox::Peer& peer) {
    peer.read_line();
    peer.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
    finished.get_future().wait();
  });
  Action action = http_action();
  action.payload = Json::array({std::string(24 << 20, 'x')});  // more than the kernel buffers
  RecordingGate gate;
  const Outcome outcome = http_sender(http_url_of(server), R"({"timeout":"2s"})")->send(action, gate);
  finished.set_value();
  EXPECT_EQ(outcome.fact, Fact::unknown);
  EXPECT_THAT(outcome.error, HasSubstr("before it had the whole request"));
}

TEST(HttpConnections, ARefusedConnectionMeansDown) {
  // Bound and not listening, so that nothing else can take the port.
  const os::Descriptor holder(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  ASSERT_EQ(bind(holder.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
  ASSERT_EQ(getsockname(holder.get(), reinterpret_cast<sockaddr*>(&address), &length), 0);
  expect_http_down(*http_sender("http://127.0.0.1:" + std::to_string(ntohs(address.sin_port))),
                   "couldn't connect");
}

TEST(HttpConnections, TheEnvironmentsProxyIsIgnored) {
  const HttpProvider proxy;
  const HttpProvider provider;
  setenv("http_proxy", proxy.url().c_str(), 1);
  setenv("no_proxy", "nothing.invalid", 1);
  http_send(*http_sender(provider.url()));
  unsetenv("http_proxy");
  unsetenv("no_proxy");
  EXPECT_EQ(proxy.connections(), 0);
  EXPECT_EQ(provider.requests().size(), 1U);
}

TEST(HttpTls, ManyThreadsShareOneSender) {
  const Certificates certificates;
  const HttpProvider provider({{}}, https_with(certificates));
  const auto sender = http_sender(provider.url(), https_trusting(certificates.ca_file()));
  EXPECT_THAT(sender->check(), HasSubstr("certificate verified"));
  {
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 5; ++i) EXPECT_EQ(http_send(*sender).fact, Fact::delivered);
      });
    }
  }
  EXPECT_EQ(provider.requests().size(), 40U);
}

TEST(HttpTls, AnUntrustedServerGetsNothing) {
  const Certificates good;
  const Certificates misnamed("DNS:other.example");
  const Certificates expired("IP:127.0.0.1", -1h);
  const auto refuses = [](const Certificates& served, const std::string& settings, const char* cause) {
    const HttpProvider provider({{}}, https_with(served));
    expect_http_down(*http_sender(provider.url(), settings), cause);
    EXPECT_TRUE(provider.requests().empty());
  };
  refuses(good, "{}", "isn't trusted");
  refuses(good, https_trusting(misnamed.ca_file()), "TLS");  // the same name with another key
  refuses(good, https_trusting(good.ca_file() + ".missing"), ".missing can't be read");
  refuses(misnamed, https_trusting(misnamed.ca_file()), "for another host");
  refuses(expired, https_trusting(expired.ca_file()), "expired");
}

TEST(HttpTls, EveryNewConnectionIsVerified) {
  const Certificates served;
  const HttpProvider provider({{}}, https_with(served));
  const auto sender = http_sender(provider.url(), https_trusting(served.ca_file()));
  EXPECT_EQ(http_send(*sender).fact, Fact::delivered);
  const Certificates other;
  const auto replace = std::filesystem::copy_options::overwrite_existing;
  std::filesystem::copy_file(other.certificate_file(), served.certificate_file(), replace);
  std::filesystem::copy_file(other.key_file(), served.key_file(), replace);
  EXPECT_EQ(http_send(*sender).fact, Fact::destination_down);
}

TEST(HttpTls, AHandshakeThatStallsMeansDown) {
  const sandbox::TcpServer server([](sandbox::Peer& peer) { wait_until_closed(peer); });
  expect_http_down(
      *http_sender("https://127.0.0.1:" + std::to_string(server.port()), R"({"timeout":"300ms"})"),
      "timed out");
}

}  // namespace
}  // namespace outbox::test
