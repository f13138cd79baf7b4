# For `promtool test rules`: each example alert is quiet at first, and fires once its trouble has lasted.
rule_files: [../../config/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="outbox"}', values: 1x9 0x90}
      - {series: 'outbox_dispatcher_alive', values: 1x9 0x90}
      - {series: 'outbox_destination_down{destination="crm"}', values: 0x9 1x90}
      - {series: 'outbox_oldest_overdue_seconds{destination="email"}', values: 0x9 0+60x90}
      - {series: 'outbox_actions{destination="crm",state="in_doubt"}', values: 0x9 1x90}
      - {series: 'outbox_outcomes_total{outcome="failed"}', values: 3x70 4x29}
      - {series: 'outbox_lookup_wrong{destination="crm"}', values: 0x19 1x80}
      - {series: 'outbox_mailbox_down{destination="email"}', values: 0x9 1x90}
      - {series: 'outbox_unfinished_total', values: 3x70 4x29}
      - {series: 'outbox_chain_broken', values: 0x9 1x90}
      - {series: 'outbox_chain_lag_seconds', values: 0x9 0+60x90}
      - {series: 'outbox_pauses', values: 0x9 1x90}
      - {series: 'outbox_digest_failing', values: 0x9 1x90}
      - {series: 'outbox_awaiting_notice{destination="email"}', values: 0x9 2x90}
      - {series: 'outbox_notice_failing', values: 0x9 1x90}
      - {series: 'outbox_oldest_overdue_seconds{destination="crm"}', values: 0x9 0+60x90}
    alert_rule_test:
      - {alertname: OutboxUnreachable, eval_time: 11m}
      - alertname: OutboxUnreachable
        eval_time: 75m
        exp_alerts:
          - exp_labels: {job: outbox, severity: critical}
            exp_annotations: {summary: "The web server or its database doesn't answer."}
      - {alertname: OutboxNoDispatcher, eval_time: 11m}
      - alertname: OutboxNoDispatcher
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No dispatcher is at work, so nothing is sent."}
      - {alertname: OutboxDestinationDown, eval_time: 11m}
      - alertname: OutboxDestinationDown
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: crm, severity: critical}
            exp_annotations: {summary: "crm is down."}
      - {alertname: OutboxOverdue, eval_time: 11m}
      - alertname: OutboxOverdue
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: email, severity: warning}
            exp_annotations: {summary: "Actions for email are leaving late."}
      - {alertname: OutboxInDoubt, eval_time: 11m}
      - alertname: OutboxInDoubt
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: crm, state: in_doubt, severity: warning}
            exp_annotations: {summary: "A call to crm may have arrived, and a person has to find out."}
      - {alertname: OutboxLookupWrong, eval_time: 11m}
      - alertname: OutboxLookupWrong
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: crm, severity: critical}
            exp_annotations: {summary: "The lookup of crm denies an action that arrived."}
      - {alertname: OutboxMailboxDown, eval_time: 11m}
      - alertname: OutboxMailboxDown
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: email, severity: warning}
            exp_annotations: {summary: "The bounces of email can't be read."}
      - {alertname: OutboxUnfinished, eval_time: 11m}
      - alertname: OutboxUnfinished
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A call arrived, but its work isn't done."}
      - {alertname: OutboxFailures, eval_time: 11m}
      - alertname: OutboxFailures
        eval_time: 75m
        exp_alerts:
          - exp_labels: {outcome: failed, severity: warning}
            exp_annotations: {summary: "Actions have failed."}
      - {alertname: OutboxPaused, eval_time: 11m}
      - alertname: OutboxPaused
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A pause has lasted an hour."}
      - {alertname: OutboxDigestFailing, eval_time: 11m}
      - alertname: OutboxDigestFailing
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "People aren't being told what needs them."}
      - {alertname: OutboxNobodyTold, eval_time: 11m}
      - alertname: OutboxNobodyTold
        eval_time: 75m
        exp_alerts:
          - exp_labels: {destination: email, severity: critical}
            exp_annotations: {summary: "Actions for email wait because nobody can be told of them."}
      - {alertname: OutboxChainBroken, eval_time: 11m}
      - alertname: OutboxChainBroken
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The database was restored, or its log rewritten."}
      - {alertname: OutboxChainBehind, eval_time: 11m}
      - alertname: OutboxChainBehind
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events aren't being chained."}
