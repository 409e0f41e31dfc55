# A Prometheus that watches Kudos. List every node, appliers included.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: kudos
    authorization:
      credentials_file: /etc/prometheus/kudos.key # from: kudos keys add prometheus --keys FILE --scope read
    static_configs:
      - targets: ["127.0.0.1:8080"]
