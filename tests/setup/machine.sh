#!/usr/bin/env bash
# machine.sh COMMAND...: runs it as root on what looks like a machine of its own, where `outbox setup` can do no harm.
# It has private copies of /etc, /run and /var/lib, only a loopback network, and processes that end with it.
set -euo pipefail
if ((EUID != 0)); then exec sudo env PATH="$PATH" OUTBOX_BINARY="${OUTBOX_BINARY:-}" "$0" "$@"; fi
if (($$ != 1)); then exec unshare --mount --net --pid --fork --mount-proc --kill-child "$0" "$@"; fi

export PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs -o mode=755 tmpfs /var/lib
cp -a /etc /run/etc
mount --bind /run/etc /etc
touch /run/private-machine
# Not by exec: as process 1, the shell reaps the services that have ended.
"$@"
