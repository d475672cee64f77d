apiVersion: v1
kind: Service
metadata:
  {{- include "anlyond.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "anlyond.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 4000, targetPort: http}
    {{- if .Values.metrics.enabled }}
    - {name: metrics, port: 9090, targetPort: metrics}
    {{- end }}
