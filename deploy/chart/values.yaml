# Required: the image that you built from the Dockerfile and pushed, with its tag or digest.
image: ""
imagePullSecrets: []

secret:
  # Required: a Secret in the release's namespace. Each of its keys is a file in /etc/anlyond.
  name: ""
  # The key of the Secret that holds each setting. Add ANLYON_DATABASE_DIRECT_URL behind a transaction pooler.
  keys:
    ANLYON_DATABASE_URL: database-url
    ANLYON_ROOT_KEY: root-key

# Where people reach the console. With an Ingress, the default is https:// and its host.
publicURL: ""

# Other variables, as in a container's env: ANLYON_ERASE_AFTER, OTEL_EXPORTER_OTLP_ENDPOINT and so on.
env: []

replicas: 2

# There is no memory limit, since a replica that is killed leaves its sends in flight unknown.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

podAnnotations: {}
nodeSelector: {}
tolerations: []

ingress:
  enabled: false
  host: ""
  className: ""
  # The Secret with the host's certificate. Leave it empty only if TLS ends in front of the cluster.
  tlsSecret: ""
  # The controller's read timeout must be above the longest poll, which is 55 s.
  annotations: {}

metrics:
  # On port 9090 of the Service, which asks for no key. The Ingress does not route to it.
  enabled: false
  # These two need the Prometheus Operator. For the rules, use --set-file metrics.rules=deploy/alerts.yaml.
  serviceMonitor: false
  rules: ""
  # What your Prometheus selects both by.
  labels: {}
