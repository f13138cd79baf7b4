// tests/submission has the protocol. This runs the SMTP server's thread beside the others under the
// sanitizers.
#include <csignal>

#include "fixture.h"
#include "support/certificates.h"

namespace outbox::test {
namespace {

using WebSubmission = WebFixture;

constexpr const char* kSendAtOnce = R"(
import smtplib, ssl, sys
from concurrent.futures import ThreadPoolExecutor

def send(number):
    with smtplib.SMTP("127.0.0.1", int(sys.argv[1]), local_hostname="test") as server:
        server.starttls(context=context)
        server.login("email", sys.argv[2])
        server.mail("a@example.com")
        server.rcpt("kim@example.com")
        return server.data(f"Subject: Number {number % 4}\n\nHello")[1].split()[1].decode()

context = ssl.create_default_context(cafile=sys.argv[3])
outcomes = list(ThreadPoolExecutor(16).map(send, range(32)))
print(outcomes.count("queued"), outcomes.count("duplicate"))
)";

TEST_F(WebSubmission, TheSameMailFromManyClientsAtOnceIsQueuedOnce) {
  const Certificates tls;
  Web server(database(), {"--smtp-listen", "127.0.0.1:0", "--smtp-certificate", tls.certificate_file(),
                          "--smtp-key", tls.key_file()});
  const std::string output = server.daemon().output();
  const std::string lead = "smtp://127.0.0.1:";
  const std::string port = std::to_string(std::stoi(output.substr(output.find(lead) + lead.size())));

  const os::ProcessResult sent =
      os::run_process({.argv = {"python3", "-c", kSendAtOnce, port, web.agent, tls.ca_file()}}, kPatience);
  EXPECT_EQ(sent.out, "4 28\n") << sent.err;
  EXPECT_EQ(review("GET /v1/count").json()["count"], 4);
  server.daemon().signal(SIGTERM);
  EXPECT_EQ(server.daemon().wait(), 0);
}

}  // namespace
}  // namespace outbox::test
