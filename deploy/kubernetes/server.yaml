apiVersion: apps/v1
kind: Deployment
metadata: {name: swath}
spec:
  selector:
    matchLabels: {app: swath}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # a further pod would wait for a further GPU
  template:
    metadata:
      labels: {app: swath}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # the grace of 5 s, and up to 20 s for what was read
      securityContext:
        {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: swath}
      containers:
        - name: swath
          image: swath
          env:
            - {name: SWATH_TOKEN_FILE, value: /etc/swath/token}
            - {name: SWATH_INSECURE, value: "true"} # TLS ends at the proxy
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "4", memory: 6Gi}
            limits: {nvidia.com/gpu: 1, memory: 12Gi}
          startupProbe: # covers an engine's build
            {httpGet: {path: /ready, port: metrics}, periodSeconds: 2, failureThreshold: 600}
          readinessProbe:
            {grpc: {port: 50051}, periodSeconds: 2, timeoutSeconds: 2}
          livenessProbe:
            {grpc: {port: 50051}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: token, mountPath: /etc/swath, readOnly: true}
            - {name: cache, mountPath: /var/cache/swath}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: token, secret: {secretName: swath-token}}
        - {name: cache, emptyDir: {}} # a shared volume would spare each new pod the build
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: swath-pods}
spec:
  clusterIP: None
  selector: {app: swath}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: swath}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: swath}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: swath}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: swath}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Pods # needs an adapter that serves Prometheus's metrics to the cluster
      pods:
        metric: {name: swath_streams_open}
        # Set it to two thirds of what `swath loadtest --sweep` finds for one pod.
        target: {type: AverageValue, averageValue: "4"}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900 # a change of batteries is no reason to give up a GPU
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: swath}
spec:
  podSelector:
    matchLabels: {app: swath}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: swath-proxy}
      ports:
        - {port: grpc}
    - ports:
        - {port: metrics}
