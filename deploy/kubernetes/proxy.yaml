apiVersion: apps/v1
kind: Deployment
metadata: {name: swath-proxy}
spec:
  replicas: 2
  selector:
    matchLabels: {app: swath-proxy}
  template:
    metadata:
      labels: {app: swath-proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        {runAsNonRoot: true, runAsUser: 99, fsGroup: 99, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: haproxy
          image: haproxy:2.8
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: PROXY_PODS, value: "swath-pods.$(NAMESPACE).svc.cluster.local:50051"}
            - {name: PROXY_LISTEN, value: ":8443"}
            - {name: PROXY_CERT, value: /etc/tls/tls.crt}
          ports:
            - {name: grpc, containerPort: 8443}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 1Gi}
          readinessProbe: {tcpSocket: {port: grpc}, periodSeconds: 2}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}} # until the Service sends it no more
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - {name: config, configMap: {name: swath-proxy}}
        - {name: tls, secret: {secretName: swath-tls}}
---
apiVersion: v1
kind: Service
metadata: {name: swath}
spec:
  selector: {app: swath-proxy}
  ports:
    - {name: grpc, port: 443, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: swath-proxy}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: swath-proxy}
