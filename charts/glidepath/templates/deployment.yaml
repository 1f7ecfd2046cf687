{{- $controller := .Values.controller -}}
{{- if gt (int $controller.replicas) 1 }}
{{- fail "controller.replicas must be 0 or 1: the controller holds no leader election" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glidepath
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
spec:
  replicas: {{ int $controller.replicas }}
  # Without an election, two controllers must never overlap.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "glidepath.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "glidepath.labels" . | nindent 8 }}
      {{- with $controller.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | quote }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: glidepath
          image: {{ include "glidepath.image" . | quote }}
          imagePullPolicy: {{ $controller.image.pullPolicy }}
          args:
            - controller
            - --leader-elect=false
            - --healthzPort={{ $controller.containerPorts.healthz }}
            - --metricsPort={{ $controller.containerPorts.metrics }}
            - --loglevel={{ $controller.logging.level }}
            - --logformat={{ $controller.logging.format }}
            {{- if not .Values.clusterInstall }}
            - --namespaced
            - --namespace={{ .Release.Namespace }}
            {{- end }}
            {{- range $controller.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $controller.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: healthz
              containerPort: {{ $controller.containerPorts.healthz }}
            - name: metrics
              containerPort: {{ $controller.containerPorts.metrics }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: healthz
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
            timeoutSeconds: 5
          resources:
            {{- toYaml $controller.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $controller $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
