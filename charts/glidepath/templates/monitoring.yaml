{{- $metrics := .Values.controller.metrics }}
{{- if $metrics.enabled }}
---
apiVersion: v1
kind: Service
{{ include "glidepath.metadata" (dict "root" . "suffix" "-metrics" "annotations" (list .Values.serviceAnnotations $metrics.service.annotations)) }}
spec:
  selector:
    {{- include "glidepath.selector" . | nindent 4 }}
  ports:
    - name: {{ $metrics.service.portName | quote }}
      port: {{ $metrics.service.port }}
      targetPort: metrics
{{- $monitor := $metrics.serviceMonitor }}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "glidepath.metadata" (dict "root" . "namespace" $monitor.namespace "labels" (list $monitor.additionalLabels) "annotations" (list $monitor.additionalAnnotations)) }}
spec:
  namespaceSelector:
    matchNames: [{{ include "glidepath.namespace" . | quote }}]
  selector:
    matchLabels:
      {{- include "glidepath.selector" . | nindent 6 }}
  endpoints:
    - port: {{ $metrics.service.portName | quote }}
      {{- range $field, $value := pick $monitor "honorLabels" "relabelings" "metricRelabelings" "tlsConfig" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
{{- if $metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "glidepath.metadata" (dict "root" . "labels" (list $metrics.prometheusRule.additionalLabels)) }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $metrics.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "glidepath.metadata" (dict "root" . "suffix" "-dashboard" "labels" (list $metrics.grafanaDashboard.labels)) }}
data:
  glidepath.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
