#include "site.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <regex>
#include <stdexcept>

#include "core/crypto.h"
#include "http/client.h"
#include "support/eventually.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

constexpr std::size_t kLongestLog = 1U << 20U;

}  // namespace

WordPressSite::WordPressSite()
    : log_(open(folder_.file("log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) {
  const auto log = [&] { return os::read_file(folder_.file("log"), kLongestLog); };
  // A folder is a database. Without logins or a port, MariaDB needs none of its system tables.
  std::filesystem::create_directories(folder_.file("data/wordpress"));
  std::filesystem::create_directories(folder_.file("content"));
  std::vector<std::string> argv{"/usr/sbin/mariadbd",
                                "--no-defaults",
                                "--datadir=" + folder_.file("data"),
                                "--tmpdir=" + folder_.path(),
                                "--socket=" + folder_.file("socket"),
                                "--skip-networking",
                                "--skip-grant-tables",
                                "--innodb-log-file-size=8M",
                                "--innodb-flush-log-at-trx-commit=0"};
  if (geteuid() == 0) argv.emplace_back("--user=root");
  await(database_.emplace(program(argv)),
        [&] { return log().find("ready for connections") != std::string::npos; });

  const auto installed =
      os::run_process(program({"php", source_path("tests/wordpress/install.php")}), kPatience);
  passwords_ = Json::try_parse(installed.out).value_or(Json());
  if (!passwords_.is_object()) {
    throw std::runtime_error("WordPress wasn't installed: " + installed.out + installed.err);
  }

  await(web_.emplace(program({"php", "-S", "127.0.0.1:0", source_path("tests/wordpress/serve.php")})), [&] {
    const std::string text = log();
    std::smatch found;
    if (std::regex_search(text, found, std::regex(R"(\((http://127\.0\.0\.1:\d+)\) started)")))
      origin_ = found[1];
    return !origin_.empty();
  });
}

http::Response WordPressSite::call(http::Request request) const {
  request.url = origin_ + request.url;
  return http::Client({.timeout = kPatience}).exchange(request, [] { return true; });
}

Json WordPressSite::call_as(const std::string& user, const std::string& target, const Json& body) const {
  return Json::parse(call({.method = body.is_null() ? "GET" : "POST",
                           .url = target,
                           .headers = {{"Authorization", "Basic " + to_base64(user + ":" + password(user))},
                                       {"Content-Type", "application/json"}},
                           .body = body.is_null() ? std::nullopt : std::optional(body.dump())})
                         .body);
}

os::ProcessOptions WordPressSite::program(std::vector<std::string> argv) const {
  return {.argv = std::move(argv),
          .env = {{"SITE_FOLDER", folder_.path()}},
          .cwd = folder_.path(),
          .out = log_.get(),
          .err = log_.get()};
}

void WordPressSite::await(os::Process& server, const std::function<bool()>& is_ready) const {
  if (eventually([&] { return server.wait(0ms) || is_ready(); }) && !server.wait(0ms)) return;
  throw std::runtime_error("a server didn't start: " + os::read_file(folder_.file("log"), kLongestLog));
}

}  // namespace outbox::test
