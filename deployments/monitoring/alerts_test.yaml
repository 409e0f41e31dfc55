# For promtool test rules. Each story lists every alert that fires at its end.
rule_files: [alerts.yaml]

tests:
  - name: a healthy node under load is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="kudos"}', values: 1x30}
      - {series: 'kudos_up{job="kudos", part="store"}', values: 1x30}
      - {series: 'kudos_backlog_age_seconds{job="kudos"}', values: 0.02x30}
      - {series: 'kudos_request_duration_seconds_count{job="kudos", route="like", status="2xx"}', values: 0+60000x30}
      - {series: 'kudos_request_duration_seconds_count{job="kudos", route="like", status="5xx"}', values: 0+6x30}
      # Long polls are slow by design.
      - {series: 'kudos_request_duration_seconds_bucket{job="kudos", route="listChanges", le="5"}', values: 0x30}
      - {series: 'kudos_request_duration_seconds_bucket{job="kudos", route="listChanges", le="+Inf"}', values: 0+60x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: an outage of the store is told once for the queues, however many nodes report them
    interval: 1m
    input_series:
      - {series: 'up{job="kudos", instance="a"}', values: 1x30}
      - {series: 'kudos_up{job="kudos", instance="a", part="store"}', values: 0x30}
      - {series: 'kudos_backlog_age_seconds{job="kudos", instance="a"}', values: 0+60x30}
      - {series: 'kudos_backlog_age_seconds{job="kudos", instance="b"}', values: 0+60x30}
      - {series: 'kudos_log_used_ratio{job="kudos", instance="a"}', values: 0+0.03x30}
      - {series: 'kudos_stale_answers_total{job="kudos", instance="a"}', values: 0+600x30}
      - {series: 'kudos_unknown_answers_total{job="kudos", instance="a"}', values: 0x30}
      - {series: 'kudos_request_duration_seconds_count{job="kudos", route="getItem", status="2xx"}', values: 0+600x30}
      - {series: 'kudos_request_duration_seconds_count{job="kudos", route="getItem", status="5xx"}', values: 0+60x30}
      - {series: 'kudos_request_duration_seconds_bucket{job="kudos", route="getItem", le="0.25"}', values: 0+600x30}
      - {series: 'kudos_request_duration_seconds_bucket{job="kudos", route="getItem", le="2.5"}', values: 0+660x30}
      - {series: 'kudos_request_duration_seconds_bucket{job="kudos", route="getItem", le="+Inf"}', values: 0+660x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KudosStoreDown"}', value: 1}
          - {labels: '{alertname="KudosBacklogOld"}', value: 1}
          - {labels: '{alertname="KudosLogFilling"}', value: 1}
          - {labels: '{alertname="KudosAnswersStale"}', value: 1}
          - {labels: '{alertname="KudosErrorsHigh"}', value: 1}
          - {labels: '{alertname="KudosLatencyHigh"}', value: 1}

  - name: silence is an alert too
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="KudosNodeDown"}', value: 1}
