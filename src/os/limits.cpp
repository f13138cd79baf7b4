#include "os/limits.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "core/text.h"
#include "os/descriptor.h"

namespace outbox::os {
namespace {

// Child programs inherit the limit, and some close every number up to it.
constexpr rlim_t kMostUsefulFiles = 65536;
constexpr rlim_t kKeptFiles = 24;
constexpr std::size_t kSmallStack = std::size_t{512} << 10U;

std::atomic<std::uint64_t> shortage_count = 0;

rlimit limit_of(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit;
}

// kUnlimited if the file is missing, or says "max".
std::size_t number_in(const std::filesystem::path& file) {
  std::size_t number = 0;
  return std::ifstream(file) >> number ? number : kUnlimited;
}

// The least that `file` says in our control groups and those above them, in either version of the hierarchy.
std::size_t group_limit(const char* file) {
  std::size_t least = kUnlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');  // number, controllers, path
    std::filesystem::path folder = "/sys/fs/cgroup/" + std::string(fields.at(1));
    for (const std::string_view step : split(fields.at(2), '/')) {
      folder /= step;
      least = std::min(least, number_in(folder / file));
    }
  }
  return least;
}

// By default each thread reserves 8 MiB for its stack, and many another 64 MiB for a heap of their own.
void reserve_less_address_space() {
  mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSmallStack);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace

Limits claim_limits() {
  rlimit files = limit_of(RLIMIT_NOFILE);
  files.rlim_cur = std::clamp(kMostUsefulFiles, files.rlim_cur, files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);
  Limits limits{.files = limit_of(RLIMIT_NOFILE).rlim_cur,
                .tasks = std::min<std::size_t>(limit_of(RLIMIT_NPROC).rlim_cur, group_limit("pids.max")),
                .memory = std::min(group_limit("memory.max"), group_limit("memory.limit_in_bytes"))};
  if (const std::size_t space = limit_of(RLIMIT_AS).rlim_cur; space != RLIM_INFINITY) {
    reserve_less_address_space();
    const std::size_t mapped = number_in("/proc/self/statm") * getpagesize();
    limits.memory = std::min(limits.memory, space - (mapped < space ? mapped : 0));
  }
  return limits;
}

// A new descriptor gets the lowest free number, so the highest numbers stay free.
bool has_spare_files() {
  const int lowest = Descriptor(eventfd(0, EFD_CLOEXEC)).get();
  if (lowest >= 0 && lowest + kKeptFiles < limit_of(RLIMIT_NOFILE).rlim_cur) return true;
  note_if_shortage(EMFILE);
  errno = EMFILE;
  return false;
}

void note_if_shortage(int error) {
  if (error != EMFILE && error != ENFILE && error != ENOMEM && error != ENOBUFS && error != EAGAIN) return;
  ++shortage_count;
}

std::uint64_t shortages() {
  return shortage_count;
}

}  // namespace outbox::os
