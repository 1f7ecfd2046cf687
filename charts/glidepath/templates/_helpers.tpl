{{- define "glidepath.selector" -}}
app.kubernetes.io/name: glidepath
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "glidepath.labels" -}}
{{ include "glidepath.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "glidepath.image" -}}
{{- $image := .Values.controller.image -}}
{{ with $image.registry }}{{ . }}/{{ end }}{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}
{{- end }}
