# Every node reports the same queues, so those rules take the maximum. docs/runbook.md has an entry for each alert.
groups:
  - name: kudos
    rules:
      - alert: KudosNodeDown
        expr: up{job="kudos"} == 0 or absent(up{job="kudos"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape Kudos {{ $labels.instance }}."
          runbook: docs/runbook.md#kudosnodedown

      - alert: KudosLogDown
        expr: kudos_up{part="log"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot log writes, and refuses them."
          runbook: docs/runbook.md#kudoslogdown

      - alert: KudosStoreDown
        expr: kudos_up{part="store"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store. Writes wait in the log."
          runbook: docs/runbook.md#kudosstoredown

      - alert: KudosCacheDown
        expr: kudos_up{part="cache"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis. Reads go to the store."
          runbook: docs/runbook.md#kudoscachedown

      - alert: KudosLogFilling
        expr: max by (job) (kudos_log_used_ratio) > 0.75
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The log is {{ $value | humanizePercentage }} full. At 100% writes are refused."
          runbook: docs/runbook.md#kudoslogfilling

      - alert: KudosBacklogOld
        expr: max by (job) (kudos_backlog_age_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The oldest unapplied write is {{ $value | humanizeDuration }} old."
          runbook: docs/runbook.md#kudosbacklogold

      - alert: KudosRetriesPersist
        expr: max by (job) (kudos_retrying_messages) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages are being retried."
          runbook: docs/runbook.md#kudosretriespersist

      - alert: KudosWritesFailed
        expr: max by (job) (kudos_failed_messages) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages of acknowledged writes ran out of attempts."
          runbook: docs/runbook.md#kudoswritesfailed

      - alert: KudosErasureSlow
        expr: max by (job) (kudos_erasing_rows) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "Erasures have been unfinished for six hours."
          runbook: docs/runbook.md#kudoserasureslow

      - alert: KudosErrorsHigh
        expr: |
          sum by (job) (rate(kudos_request_duration_seconds_count{status="5xx", route!="getReady"}[5m]))
          / sum by (job) (rate(kudos_request_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
          runbook: docs/runbook.md#kudoserrorshigh

      - alert: KudosLatencyHigh
        expr: |
          histogram_quantile(0.99, sum by (job, le) (rate(
          kudos_request_duration_seconds_bucket{route=~"like|unlike|sendEvents|getItems?|lookupItems|list(Item|User)Likes|getUser"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 of reads and writes is {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#kudoslatencyhigh

      - alert: KudosAnswersStale
        expr: sum by (job) (rate(kudos_stale_answers_total[5m]) + rate(kudos_unknown_answers_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} answers a second are stale or unknown."
          runbook: docs/runbook.md#kudosanswersstale

      - alert: KudosConnectionsRefused
        expr: increase(kudos_refused_connections_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has reached its limit of connections."
          runbook: docs/runbook.md#kudosconnectionsrefused

      - alert: KudosAuditFoundDifferences
        expr: sum by (job) (increase(kudos_audit_differences_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "An audit found differences. In normal running it finds none."
          runbook: docs/runbook.md#kudosauditfounddifferences

      - alert: KudosAuditOverdue
        expr: time() - max by (job) (kudos_audit_finished_timestamp_seconds > 0) > 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The latest audit ended {{ $value | humanizeDuration }} ago."
          runbook: docs/runbook.md#kudosauditoverdue
