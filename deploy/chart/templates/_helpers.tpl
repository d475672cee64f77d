{{- define "anlyond.name" -}}
{{ contains "anlyond" .Release.Name | ternary .Release.Name (print .Release.Name "-anlyond") }}
{{- end }}

{{- define "anlyond.selector" -}}
app.kubernetes.io/name: anlyond
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "anlyond.metadata" -}}
name: {{ include "anlyond.name" . }}
namespace: {{ quote .Release.Namespace }}
labels:
  app.kubernetes.io/managed-by: {{ .Release.Service }}
  {{- include "anlyond.selector" . | nindent 2 }}
{{- end }}

{{- define "anlyond.env" -}}
{{- $own := dict "ANLYON_LISTEN" "0.0.0.0:4000" }}
{{- $source := dict "ANLYON_LISTEN" "" "ANLYON_METRICS_LISTEN" "metrics.enabled" "ANLYON_PUBLIC_URL" "publicURL" }}
{{- range $setting, $key := .Values.secret.keys }}
  {{- $_ := set $own (print $setting "_FILE") (print "/etc/anlyond/" $key) }}
  {{- $_ := merge $source (dict $setting "secret.keys" (print $setting "_FILE") "secret.keys") }}
{{- end }}
{{- if .Values.metrics.enabled }}
  {{- $_ := set $own "ANLYON_METRICS_LISTEN" "0.0.0.0:9090" }}
{{- end }}
{{- if or .Values.publicURL .Values.ingress.enabled }}
  {{- $_ := set $own "ANLYON_PUBLIC_URL" (.Values.publicURL | default (print "https://" .Values.ingress.host)) }}
{{- end }}
{{- $all := list }}
{{- range $name, $value := $own }}
  {{- $all = append $all (dict "name" $name "value" $value) }}
{{- end }}
{{- range .Values.env }}
  {{- if hasKey $source .name }}
    {{- fail (printf "env has %s, which the chart sets: %s" .name (get $source .name | empty | ternary "remove it" (print "use " (get $source .name)))) }}
  {{- end }}
  {{- $all = append $all . }}
{{- end }}
{{- toYaml $all }}
{{- end }}
