apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, proxy.yaml]
images:
  - {name: swath, newName: swath, newTag: 0.1.0} # where you pushed the cuda target
configMapGenerator:
  - {name: swath-proxy, files: [haproxy.cfg]}
