# Every option of deploy/chart.
imagePullSecrets: [{name: registry}]
secret:
  keys:
    ANLYON_DATABASE_URL: pooled
    ANLYON_DATABASE_DIRECT_URL: direct
env:
  - {name: ANLYON_EGRESS_ALLOW, value: "10.1.0.0/16,10.2.0.0/16"}
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
replicas: 3
resources: {limits: {memory: 2Gi}}
podAnnotations: {example.com/note: "true"}
nodeSelector: {kubernetes.io/arch: arm64}
tolerations: [{key: dedicated, operator: Exists}]
ingress:
  enabled: true
  host: anlyond.example.com
  className: public
  tlsSecret: certificate
  annotations: {example.com/read-timeout: "90"}
metrics:
  enabled: true
  serviceMonitor: true
  labels: {release: monitoring}
