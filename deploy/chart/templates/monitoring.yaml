{{- $metrics := .Values.metrics }}
{{- if and (or $metrics.serviceMonitor $metrics.rules) (not $metrics.enabled) }}
{{- fail "metrics.serviceMonitor and metrics.rules need metrics.enabled" }}
{{- end }}
{{- $metadata := merge (include "anlyond.metadata" . | fromYaml) (dict "labels" ($metrics.labels | default dict)) }}
{{- if $metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "anlyond.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if $metrics.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  groups:
    {{- (fromYaml $metrics.rules).groups | required "metrics.rules is not a file of rules: use --set-file metrics.rules=deploy/alerts.yaml" | toYaml | nindent 4 }}
{{- end }}
