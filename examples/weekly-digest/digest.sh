#!/bin/bash
# Mails each client one digest a week, however often it runs.
# Usage: digest.sh CLIENTS [WEEK]. Each line of CLIENTS is "ID ADDRESS".
set -euo pipefail

clients=${1:?usage: digest.sh CLIENTS [WEEK]}
week=${2:-$(date -u +%G-W%V)}
run="weekly-digest-$week-$(date -u +%s)-$$"

while read -r id address || [[ -n $id ]]; do
  [[ -n $id ]] || continue
  key="weekly-digest-$week-client-$id"
  # A later run gets the stored text, and doesn't pay for it again.
  text=$(outbox step "$key" --run "$run" -- "${WRITER:-echo}" "This week's news for client $id" </dev/null)
  jq -n --arg to "$address" --arg week "$week" --arg text "$text" \
    '{to: $to, subject: "Your week \($week)", text: $text}' |
    outbox enqueue "$key" email --run "$run" --payload -
done <"$clients"
