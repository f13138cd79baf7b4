#!/usr/bin/env bash
# boot.sh FOLDER [OPTION OF SYSTEMD-NSPAWN...]: boots the system in FOLDER.
# It returns when the system has shut down. SIGTERM asks it to.
set -euo pipefail
name=outbox-test-$$
options=(--quiet --boot --directory "$1" --machine "$name" --register=no
  --link-journal=no --resolv-conf=off --timezone=off --console=read-only "${@:2}")
if [[ -d /run/systemd/system ]]; then exec systemd-nspawn "${options[@]}"; fi

# No systemd is here to give the machine a cgroup, and two machines in one would stop each other's services.
groups=()
while IFS=: read -r _ controllers path; do
  case $controllers in
    name=systemd) mount=/sys/fs/cgroup/systemd ;;
    '') mount=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) || continue ;;
    *) continue ;;
  esac
  groups+=("$mount${path%/}/$name")
done </proc/self/cgroup
mkdir "${groups[@]}"
trap 'find "${groups[@]}" -depth -type d -delete; rm -df "/run/systemd/nspawn/propagate/$name"' EXIT
(
  for group in "${groups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
  exec systemd-nspawn --keep-unit "${options[@]}"
) &
machine=$!
trap 'kill "$machine"; wait "$machine"; exit' INT TERM
wait "$machine"
