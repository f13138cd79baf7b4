# shellcheck shell=bash
# What the scripts share. Sourcing it sets $root to the checkout, and leaves the current folder alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Paths under the checkout are hashed as relative ones, so that a second clone finds the first one's objects.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=true

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# One a core, but no more than memory allows: a compiler can take over a gigabyte. OUTBOX_JOBS overrides it.
job_count() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemTotal:/ { print int($2 / 1500000) }' /proc/meminfo)
  echo "${OUTBOX_JOBS:-$((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))}"
}

# How many test programs run at once. They spend most of their time waiting.
test_count() { echo "${OUTBOX_TEST_JOBS:-$((2 * $(job_count)))}"; }

# suites_regex SUITE...: matches those suites' ctest entries, whether or not they are sharded.
suites_regex() (
  IFS='|'
  echo "^($*)(\\.[0-9]+)?\$"
)

# without_randomisation COMMAND...: older sanitizers can't start under a newer kernel's address randomisation.
# Some containers forbid this cure.
without_randomisation() {
  if setarch --addr-no-randomize true 2>/dev/null; then setarch --addr-no-randomize "$@"; else "$@"; fi
}

# packages_of GROUP...
packages_of() {
  local group
  for group; do
    awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' "$root/scripts/lib/packages.txt"
  done
}

is_installed() {
  if [[ $1 == postgresql && -n ${OUTBOX_POSTGRES_BIN:-} ]]; then return 0; fi
  # Postfix would replace this machine's own mail server. Its test is skipped instead.
  if [[ $1 == postfix && -e /usr/sbin/sendmail ]]; then return 0; fi
  # So too for MariaDB and this machine's own MySQL.
  if [[ $1 == mariadb-server-core && -e /usr/sbin/mysqld ]]; then return 0; fi
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

# Debian's PostgreSQL package creates and starts a system-wide cluster unless told not to. Outbox brings its
# own, so it is told not to, for this installation only.
apt_install() (
  local service unwanted=()
  is_installed dovecot-core || unwanted+=(dovecot-core:dovecot)
  is_installed prometheus || unwanted+=(prometheus:prometheus)
  is_installed mini-httpd || unwanted+=(mini-httpd:mini-httpd)
  if [[ " $* " == *" postfix "* ]]; then
    unwanted+=(postfix:postfix)
    echo 'postfix postfix/main_mailer_type select No configuration' | as_root debconf-set-selections
  fi
  if [[ " $* " == *" postgresql "* ]]; then
    local setting=/etc/postgresql-common/createcluster.d/outbox-install.conf
    trap 'as_root rm -f "$setting"' EXIT
    as_root install -d -m 755 "${setting%/*/*}" "${setting%/*}"
    echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
  fi
  as_root apt-get update -qq || say "Some package lists could not be updated; trying with those at hand."
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
  # The tests start a Dovecot and a Postfix of their own, use only promtool of Prometheus, and nothing of
  # mini-httpd: the services that these packages have just started aren't wanted.
  for service in "${unwanted[@]}"; do
    if [[ -d /run/systemd/system ]] && is_installed "${service%:*}"; then
      as_root systemctl disable --now "${service#*:}.service"
    fi
  done
)

# install_packages GROUP...: installs those of the groups' packages that are missing.
install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    say "There is no apt here. Make sure you have the equivalents of: $(packages_of "$@" | xargs)"
    return
  fi
  for package in $(packages_of "$@"); do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing with apt: ${missing[*]}"
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    die "there is no sudo. As root, run: apt-get install ${missing[*]}"
  fi
  apt_install "${missing[@]}"
}

# Installs the npm packages of the tests, the linters and the TypeScript client, and Node if it is older than 18.
# The MCP SDK 2 asks for Node 20, but what the tests use of it runs on 18.
install_node_modules() {
  local version folder
  version=$(node --version 2>/dev/null) || version=v0
  version=${version%%.*}
  if ((${version#v} < 18)) || ! command -v npm >/dev/null; then install_packages node; fi
  for folder in "$root/tests" "$root/clients/typescript"; do
    if cmp --silent "$folder/package-lock.json" "$folder/node_modules/.installed-lock"; then continue; fi
    say "Installing with npm in ${folder#"$root"/}"
    (cd "$folder" && npm ci --include=dev --engine-strict=false --ignore-scripts --no-audit --no-fund --loglevel=error)
    cp "$folder/package-lock.json" "$folder/node_modules/.installed-lock"
  done
}

# configure FOLDER [CMAKE OPTION...]: sets up an optimised unity build through ccache, quietly unless it fails.
configure() {
  local folder=$1 output
  shift
  # CMake refuses a cache that was made before the checkout moved.
  if [[ -f $folder/CMakeCache.txt ]] && ! grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt"; then
    rm -r "$folder/CMakeCache.txt" "$folder/CMakeFiles"
  fi
  output=$(cmake -S "$root" -B "$folder" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)" \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16 "$@" 2>&1) || die "$output"
}
