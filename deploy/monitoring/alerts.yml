groups:
  - name: swath
    rules:
      - alert: SwathDown
        expr: up{job="swath"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer"}
      - alert: SwathNotReady
        expr: swath_ready == 0
        for: 20m # a first start builds an engine
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} has not become ready"}
      - alert: SwathFramesFail
        expr: increase(swath_frames_total{outcome="failed"}[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "The model fails on frames at {{ $labels.instance }}"}
      - alert: SwathOverloaded
        expr: >
          sum without (outcome) (rate(swath_frames_total{outcome=~"dropped|late"}[5m]))
          / sum without (outcome) (rate(swath_frames_total{outcome=~"result|dropped|late"}[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} drops over a fifth of its frames"}
      - alert: SwathSlow
        expr: histogram_quantile(0.99, rate(swath_frame_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The p99 at {{ $labels.instance }} is over a second"}
      - alert: SwathRefusesCalls
        expr: increase(swath_refused_total[10m]) > 10
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refuses calls: {{ $labels.reason }}"}
      - alert: SwathReloadRefused
        expr: increase(swath_reloads_total{outcome="refused"}[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refused a new model, and runs its old one"}
