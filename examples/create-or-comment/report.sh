#!/bin/bash
# Creates the task for a problem, or comments on it if it exists.
# Usage: report.sh PROBLEM SIGHTING TEXT. PROBLEM names what is wrong, and SIGHTING this occurrence of it.
set -euo pipefail

usage='usage: report.sh PROBLEM SIGHTING TEXT'
problem=${1:?$usage} sighting=${2:?$usage} text=${3:?$usage}
task="task-$problem"

# The first sighting stays the first. "Was my enqueue a duplicate?" would change on a second run.
first=$(outbox step "first-sighting-$problem" -- jq -cn --arg sighting "$sighting" --arg text "$text" "\$ARGS.named")
jq --arg ref "$problem" '{ref: $ref, text}' <<<"$first" | outbox enqueue "$task" tasks --payload -

if [[ $(jq -r .sighting <<<"$first") == "$sighting" ]]; then
  # The task carries this sighting's text, unless the lookup found that it was already there.
  settled_by=$(outbox wait "$task" --timeout 5m --json | jq -r .settled_by)
  [[ $settled_by == preexisting ]] || exit 0
fi

bind=$(jq -n --arg key "$task" '{id: {key: $key, pointer: "/body/id"}}')
jq -n --arg text "$text" '{task: "{{id}}", text: $text}' |
  outbox enqueue "comment-$problem/$sighting" comments --bind "$bind" --payload -
