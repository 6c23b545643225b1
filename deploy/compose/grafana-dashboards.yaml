apiVersion: 1
providers:
  - {name: swath, type: file, options: {path: /etc/grafana/dashboards}}
