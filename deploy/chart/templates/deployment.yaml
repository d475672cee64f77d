apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "anlyond.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "anlyond.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "anlyond.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      # Or each Service in the namespace becomes variables, and one named anlyon writes among the settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # 5 s to leave the Service, 25 s for the sends in flight, and 5 s to spare.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "anlyond.selector" . | nindent 14 }}
      containers:
        - name: anlyond
          image: {{ required "set image to the one that you built from the Dockerfile and pushed" .Values.image | quote }}
          args: [serve]
          env:
            {{- include "anlyond.env" . | nindent 12 }}
          ports:
            - {name: http, containerPort: 4000}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
          # Nothing answers until the database has migrated, and a migration that is killed starts over. So allow 30 minutes.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 900
          # Not /readyz: a restart during a database outage would lose the answers that wait to be stored.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          # With no subPath, so that a new root key reaches a pod that is running.
          volumeMounts:
            - {name: secret, mountPath: /etc/anlyond, readOnly: true}
      volumes:
        - name: secret
          secret:
            secretName: {{ required "set secret.name to a Secret that holds the database URL and the root key" .Values.secret.name | quote }}
            defaultMode: 288 # 0440
