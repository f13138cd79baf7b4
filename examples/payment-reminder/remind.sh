#!/bin/bash
# Queues a payment reminder and waits for the outcome. If a reviewer sends it back, it tries again under the same key.
# Usage: remind.sh [INVOICE]
set -euo pipefail

invoice=${1:-71}
[[ $invoice =~ ^[0-9]+$ ]] || { echo "usage: $0 [INVOICE], where INVOICE is a number" >&2 && exit 2; }
key="reminder-invoice-$invoice"

# queue TEXT IF_DIFFERENT, where TEXT is already escaped for JSON.
queue() {
  outbox enqueue "$key" email --reason "Invoice $invoice is ten days overdue." --if-different "$2" --payload \
    "{\"to\": \"kim@example.com\", \"subject\": \"Invoice $invoice\", \"text\": \"$1\"}"
}

queue "Pay invoice $invoice. Now." ignore
for try in 2 3 4; do
  echo "Waiting for the outcome. A reviewer can send it back with a note."
  receipt=$(outbox wait "$key" --json 2>/dev/null) || true
  [[ $receipt == *'"code": "changes_requested"'* ]] || break
  note=$(sed -n 's/^ *"note": "\(.*\)",\{0,1\}$/\1/p' <<<"$receipt")
  echo "It was sent back with the note \"$note\", so here is try $try."
  # A real agent would hand the receipt's message to its model here.
  queue "Dear Kim,\\n\\nCould you look at invoice $invoice when you have a moment?\\n\\n(Try $try, for: $note)" replace
done
outbox wait "$key"
