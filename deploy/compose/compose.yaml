# Every port is published on loopback alone. Set SWATH_TOKEN and GRAFANA_PASSWORD first.
name: swath

services:
  swath:
    build: {context: ../.., target: cpu}
    environment:
      SWATH_TOKEN: ${SWATH_TOKEN:?choose a token}
      SWATH_INSECURE: "true" # no TLS, since its traffic does not leave this machine
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["cache:/var/cache/swath"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password}
      # Grafana would otherwise call its makers.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/swath.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/swath.yaml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboards/swath.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  cache:
  prometheus:
  grafana:
