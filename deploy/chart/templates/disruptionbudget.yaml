apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "anlyond.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "anlyond.selector" . | nindent 6 }}
