#include "support/program.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <iostream>

#include "core/text.h"
#include "support/locations.h"

namespace outbox::test {
namespace {

constexpr std::size_t kMostProgramOutput = std::size_t{256} << 20U;

os::ProcessOptions outbox_process(const std::vector<std::string>& arguments, const RunOptions& options,
                                  const os::TempDir& empty_folder) {
  os::ProcessOptions process{.argv = {options.program.empty() ? program_path() : options.program},
                             .env = options.env,
                             .cwd = options.cwd.empty() ? empty_folder.path() : options.cwd,
                             .input = options.input};
  if (!options.limit.empty()) process.argv.insert(process.argv.begin(), {"prlimit", options.limit});
  process.argv.insert(process.argv.end(), arguments.begin(), arguments.end());
  for (const char* name :
       {"OUTBOX_CONFIG", "OUTBOX_DATABASE_URL", "OUTBOX_RUN", "VISUAL", "EDITOR", "NOTIFY_SOCKET"}) {
    process.env.try_emplace(name, std::nullopt);
  }
  return process;
}

}  // namespace

os::ProcessResult run_outbox(const std::vector<std::string>& arguments, const RunOptions& options) {
  const os::TempDir folder;
  auto result =
      os::run_process(outbox_process(arguments, options, folder), 2 * kPatience, kMostProgramOutput);
  if (result.timed_out) {
    throw Error(Failure::busy,
                "outbox " + join(arguments, " ") + " did not end:\n" + result.out + result.err);
  }
  return result;
}

Daemon::Daemon(const std::vector<std::string>& arguments, const RunOptions& options) {
  const std::string path = folder_.file(".output");
  const os::Descriptor file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
  if (!file) os::throw_errno("write", path);
  os::ProcessOptions process = outbox_process(arguments, options, folder_);
  process.out = process.err = file.get();
  process_.emplace(process);
}

Daemon::~Daemon() {
  if (testing::Test::HasFailure()) std::cerr << "Output of outbox, process " << pid() << ":\n" << output();
}

std::string Daemon::output() const {
  return os::read_file(folder_.file(".output"), kMostProgramOutput);
}

bool Daemon::wait_for_output(const std::string& text, Duration limit) {
  const auto written = [&] { return output().find(text) != std::string::npos; };
  return eventually([&] { return written() || !running(); }, limit) && written();
}

int Daemon::wait(Duration limit) {
  if (const auto status = process_->wait(limit)) return *status;
  throw Error(Failure::busy, "outbox did not end:\n" + output());
}

}  // namespace outbox::test
