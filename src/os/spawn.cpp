#include "os/spawn.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "os/descriptor.h"

namespace outbox::os {
namespace {

constexpr int kPassedDescriptors = 4;

// All that the child needs, made beforehand: between fork and exec it may not allocate or lock.
struct Launch {
  const ProcessOptions& options;
  std::string program;
  std::vector<char*> argv;
  std::vector<char*> envp;
  std::array<int, kPassedDescriptors> descriptors;
  // If not negative, the child waits for a byte here before it runs the program.
  int go = -1;
  pid_t parent = getpid();
  long most_descriptors = sysconf(_SC_OPEN_MAX);
};

struct LaunchFailure {
  int error;
  bool at_chdir;
};

std::vector<std::string> child_environment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; options.inherit_env && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!options.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : options.env) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) {
    if (text.find('\0') != std::string::npos) {
      throw BadInput("a program's arguments and environment cannot hold NUL");
    }
    pointers.push_back(const_cast<char*>(text.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::string locate_program(const std::vector<std::string>& argv) {
  if (argv.empty() || argv[0].empty()) throw BadInput("the command is empty");
  const auto path = argv[0].find('/') == std::string::npos ? find_program(argv[0]) : argv[0];
  if (!path) throw Failed("cannot run " + argv[0] + ": it is not in PATH");
  return std::filesystem::absolute(*path);
}

// Unlike a pipe, a file in memory needs nobody to feed it, whether or not the child reads.
Descriptor input_file(const std::string& content) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  if (!file) throw_errno("store", "a program's input");
  write_all(file.get(), content, "a program's input");
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

bool place_descriptors(Launch& launch) {
  // Move them all out of the way first, because one's source may be another's target.
  for (int& source : launch.descriptors) {
    if (source < 0) continue;
    source = fcntl(source, F_DUPFD_CLOEXEC, kPassedDescriptors);
    if (source < 0 && errno != EBADF) return false;
  }
  if (close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) != 0) {  // before Linux 5.11
    for (int number = 3; number < launch.most_descriptors; ++number) fcntl(number, F_SETFD, FD_CLOEXEC);
  }
  for (int target = 0; target < kPassedDescriptors; ++target) {
    const int source = launch.descriptors[target];
    if (source >= 0 && dup2(source, target) < 0) return false;
  }
  return true;
}

// The C library's wrappers take locks, to reach threads that a forked child doesn't have.
bool become(const Account& account) {
  return syscall(SYS_setgroups, 0, nullptr) == 0 && syscall(SYS_setgid, account.group) == 0 &&
         syscall(SYS_setuid, account.user) == 0;
}

// Returns only if it fails.
LaunchFailure execute(Launch& launch) {
  const ProcessOptions& options = launch.options;
  if (options.detached && setsid() < 0) return {errno, false};
  if (!place_descriptors(launch)) return {errno, false};
  if (!options.cwd.empty() && chdir(options.cwd.c_str()) != 0) return {errno, true};
  if (options.account && !become(*options.account)) return {errno, false};
  // A change of user clears the death signal, so this comes after it.
  if (prctl(PR_SET_PDEATHSIG, options.death_signal) != 0) return {errno, false};
  if (getppid() != launch.parent) return {ESRCH, false};
  char byte = 0;
  if (launch.go >= 0 && read(launch.go, &byte, 1) != 1) return {EPIPE, false};

  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  if (options.blocked_signal) sigaddset(&blocked, *options.blocked_signal);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  execve(launch.program.c_str(), launch.argv.data(), launch.envp.data());
  return {errno, false};
}

pid_t spawn_guard(pid_t group) {
  const pid_t parent = getpid();
  const long most_descriptors = sysconf(_SC_OPEN_MAX);
  const pid_t pid = fork();
  if (pid != 0) return pid;

  // A copy of a socket or a lock would keep it alive.
  if (close_range(0, ~0U, 0) != 0) {
    for (int number = 0; number < most_descriptors; ++number) close(number);
  }
  setsid();  // out of reach of a signal to the parent's group
  prctl(PR_SET_NAME, "group guard");
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  while (getppid() == parent) sigwaitinfo(&hangup, nullptr);
  kill(-group, SIGKILL);
  _exit(0);
}

}  // namespace

void Spawned::reap() const {
  if (guard > 0 && kill(guard, SIGKILL) == 0) waitpid(guard, nullptr, 0);
  waitpid(pid, nullptr, 0);
}

Spawned spawn(const ProcessOptions& options) {
  const std::vector<std::string> environment = child_environment(options);
  const Descriptor input = options.input ? input_file(*options.input) : Descriptor();
  Launch launch{.options = options,
                .program = locate_program(options.argv),
                .argv = c_strings(options.argv),
                .envp = c_strings(environment),
                .descriptors = {input ? input.get() : options.in, options.out, options.err, options.extra}};

  // A successful exec closes the pipe. Its end must survive place_descriptors.
  Pipe report = make_pipe();
  report.write = Descriptor(fcntl(report.write.get(), F_DUPFD_CLOEXEC, kPassedDescriptors));
  Pipe go;
  if (options.guard_group) {
    go = make_pipe();
    go.read = Descriptor(fcntl(go.read.get(), F_DUPFD_CLOEXEC, kPassedDescriptors));
    if (!go.read) throw_errno("run", options.argv[0]);
    launch.go = go.read.get();
  }
  const pid_t pid = report.write ? fork() : -1;
  if (pid < 0) throw_errno("run", options.argv[0]);
  if (pid == 0) {
    const LaunchFailure failure = execute(launch);
    _exit(write(report.write.get(), &failure, sizeof failure) < 0 ? 126 : 127);
  }
  report.write.close();

  const Spawned child{pid, options.guard_group ? spawn_guard(pid) : -1};
  LaunchFailure failure{};
  if (options.guard_group && (child.guard < 0 || write(go.write.get(), "!", 1) != 1)) {
    failure.error = errno;
    kill(pid, SIGKILL);
  } else if (read(report.read.get(), &failure, sizeof failure) <= 0) {
    return child;
  }
  child.reap();
  errno = failure.error;
  if (failure.at_chdir) throw_errno("enter", options.cwd);
  throw_errno("run", options.argv[0]);
}

}  // namespace outbox::os
