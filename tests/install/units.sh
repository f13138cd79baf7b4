#!/usr/bin/env bash
# units.sh PROGRAM: each unit is valid and confined, and only the dispatcher's can reach its credentials and state.
set -euo pipefail
units=$(mktemp -d)
trap 'rm -rf "$units"' EXIT
cp "$(dirname "$0")"/../../systemd/*.{service,timer,sysusers} "$units"
ln -s "$(realpath "$1")" "$units/program"
cd "$units"
sed -i "s|=/usr/bin/outbox|=$units/program|" ./*.service

fail() {
  echo "$*" >&2
  exit 1
}
# setting UNIT NAME
setting() { sed -n "s/^$2=//p" "$1"; }

for unit in *.service *.timer; do
  said=$(systemd-analyze verify --man=no --recursive-errors=no "./$unit" 2>&1) || fail "$said"
  # A misspelt setting is only a warning.
  [[ $said != *"$unit"* ]] || fail "$said"
done
for unit in *.service; do
  said=$(systemd-analyze security --offline=true --threshold=20 "./$unit" 2>&1) || fail "$said"
  echo "${said##*$'\n'}"
done

# systemd gives a unit's credentials to its user alone, and the state folder's mode does the same.
[[ $(setting outbox.service StateDirectoryMode) == 0700 ]] || fail "others can read the dispatcher's state"
for name in User Group; do
  web=$(setting outbox-web.service $name)
  [[ -n $web && $web != root && $web != "$(setting outbox.service $name)" ]] || fail "the web unit needs its own $name"
done
[[ $(setting outbox-drill.service DynamicUser) == yes ]] || fail "the drill needs its own user"
# A minimal system can't look up a user that systemd has made up, and PostgreSQL needs to.
for unit in *.service; do
  grep -q "^u $(setting "$unit" User) " outbox.sysusers || fail "the user of $unit isn't in outbox.sysusers"
done
# A signal would report success whatever became of the reload.
[[ $(setting outbox.service ExecReload) == "$units/program reload" ]] || fail "a refused reload must fail"
if grep -E '^(LoadCredential|SupplementaryGroups|AmbientCapabilities)' outbox-{web,drill}.service; then
  fail "only the dispatcher may have credentials"
fi
# The originals stay hidden even if someone loosens their modes.
credential=$(setting outbox.service '#LoadCredential')
for path in "$(dirname "${credential#*:}")" "/var/lib/$(setting outbox.service StateDirectory)"; do
  [[ " $(setting outbox-web.service InaccessiblePaths) " == *" -$path "* ]] || fail "the web unit can see $path"
done
