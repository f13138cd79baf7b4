#!/usr/bin/env bash
# main_job.sh PROGRAM: in an empty folder, queues a mail twice, edits it in its window, and sees it sent once.
set -euo pipefail
outbox=$1
unset OUTBOX_CONFIG OUTBOX_DATABASE_URL
folder=$(mktemp -d)
cd "$folder"
touch dev.log
"$outbox" dev --hold 1h --no-digests >dev.log 2>&1 &
dev=$!
finish() {
  local status=$?
  kill "$dev" 2>/dev/null || true
  wait "$dev" || status=1
  ((status == 0)) || cat dev.log >&2
  rm -rf "$folder"
  exit "$status"
}
trap finish EXIT
trap 'echo "$0:$LINENO: failed: $BASH_COMMAND" >&2' ERR

# await TEXT: until dev has printed it.
await() {
  local deadline=$((SECONDS + 120))
  until grep -qF "$1" dev.log; do
    kill -0 "$dev"
    ((SECONDS < deadline))
    sleep 0.1
  done
}
queue() { "$outbox" enqueue first email --json --payload '{"to": "kim@example.com", "subject": "Draft", "text": "Hi"}'; }

await 'outbox enqueue'
[[ $(queue) != *'"duplicate"'* ]]
EDITOR='sed -i s/Draft/Reviewed/' VISUAL='' "$outbox" edit first >/dev/null
"$outbox" approve first >/dev/null
"$outbox" wait first --timeout 2m >/dev/null
[[ $(queue) == *'"duplicate"'* ]]
await Reviewed
[[ $(grep -c Reviewed dev.log) == 1 ]]
echo "$("$outbox" --version) sent the edited mail once"
