#include "support/replica.h"

#include <filesystem>
#include <stdexcept>

#include "os/files.h"
#include "sandbox/postgres.h"

namespace outbox::test {

std::string base_backup(const sandbox::Postgres& primary, const std::string& folder) {
  os::make_private_folder(folder);
  std::filesystem::copy_file(std::filesystem::path(primary.log_path()).replace_filename("secret"),
                             folder + "/secret");
  const os::ProcessResult result = os::run_process(
      {.argv = {sandbox::find_postgres() + "/pg_basebackup", "--pgdata=" + folder + "/data",
                "--dbname=" + primary.url(), "--write-recovery-conf", "--checkpoint=fast", "--no-sync"}},
      5min);
  if (result.status != 0) throw std::runtime_error("pg_basebackup failed: " + result.err);
  return folder;
}

}  // namespace outbox::test
