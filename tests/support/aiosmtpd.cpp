#include "support/aiosmtpd.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "support/eventually.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

constexpr std::size_t kLargestAiosmtpdFile = std::size_t{64} << 20U;

}  // namespace

Aiosmtpd::Aiosmtpd(const Options& options)
    : log_(open(folder_.file("log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)),
      // Only Debian's own Python sees Debian's packages.
      process_({.argv = {"/usr/bin/python3", source_path("tests/support/aiosmtpd_server.py"), folder_.path(),
                         options.implicit_tls ? "implicit" : "starttls", options.mechanism,
                         options.certificate_file, options.key_file, kUsername, kPassword},
                .err = log_.get()}) {
  const std::string port_file = folder_.file("port");
  const auto listens = [&] { return access(port_file.c_str(), F_OK) == 0; };
  if (!eventually([&] { return listens() || process_.wait(0ms).has_value(); }) || !listens()) {
    throw Error(Failure::failed,
                "aiosmtpd didn't start: " + os::read_file(folder_.file("log"), kLargestAiosmtpdFile));
  }
  url_ = (options.implicit_tls ? "smtps://127.0.0.1:" : "smtp://127.0.0.1:") +
         os::read_file(port_file, kLargestAiosmtpdFile);
}

Json::Array Aiosmtpd::mails() const {
  return Json::parse(os::read_file(folder_.file("mails"), kLargestAiosmtpdFile)).items();
}

}  // namespace outbox::test
