# Example Prometheus rules for a scrape job named "outbox". docs/monitoring.md explains the metrics.
groups:
  - name: outbox
    rules:
      - alert: OutboxUnreachable
        expr: up{job="outbox"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The web server or its database doesn't answer.}
      - alert: OutboxNoDispatcher
        expr: outbox_dispatcher_alive == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No dispatcher is at work, so nothing is sent."}
      - alert: OutboxDestinationDown
        expr: outbox_destination_down == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.destination }} is down."}
      - alert: OutboxOverdue
        expr: outbox_oldest_overdue_seconds > 300 unless outbox_destination_down == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Actions for {{ $labels.destination }} are leaving late."}
      - alert: OutboxInDoubt
        expr: outbox_actions{state="in_doubt"} > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A call to {{ $labels.destination }} may have arrived, and a person has to find out."}
      - alert: OutboxLookupWrong
        expr: outbox_lookup_wrong == 1
        labels: {severity: critical}
        annotations: {summary: "The lookup of {{ $labels.destination }} denies an action that arrived."}
      - alert: OutboxMailboxDown
        expr: outbox_mailbox_down == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The bounces of {{ $labels.destination }} can't be read."}
      - alert: OutboxUnfinished
        expr: increase(outbox_unfinished_total[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "A call arrived, but its work isn't done."}
      - alert: OutboxFailures
        expr: increase(outbox_outcomes_total{outcome="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: Actions have failed.}
      - alert: OutboxPaused
        expr: outbox_pauses > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: A pause has lasted an hour.}
      - alert: OutboxDigestFailing
        expr: outbox_digest_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: People aren't being told what needs them.}
      - alert: OutboxNobodyTold
        expr: outbox_awaiting_notice > 0 and on (instance) outbox_notice_failing == 1
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "Actions for {{ $labels.destination }} wait because nobody can be told of them."}
      - alert: OutboxChainBroken
        expr: outbox_chain_broken == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The database was restored, or its log rewritten."}
      - alert: OutboxChainBehind
        expr: outbox_chain_lag_seconds > 300
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Events aren't being chained.}
