global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: swath
    static_configs:
      - targets: ["swath:9464"]
