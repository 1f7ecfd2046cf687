{{- define "glidepath.name" -}}
{{- $name := ternary .Release.Name (printf "%s-glidepath" .Release.Name) (contains "glidepath" .Release.Name) -}}
{{ $name | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "glidepath.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "glidepath.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "glidepath.name" .) }}
{{- end }}

{{- define "glidepath.selector" -}}
app.kubernetes.io/name: glidepath
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Takes a list of maps, of which later ones win. Kubernetes accepts only strings in labels and annotations. */}}
{{- define "glidepath.strings" -}}
{{- $all := dict }}
{{- range . }}
{{- range $key, $value := . }}
{{- $_ := set $all $key (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- end }}
{{- if $all }}{{ toYaml $all }}{{ end }}
{{- end }}

{{- /* Takes the root, and optionally `labels`: a list of maps, which cannot override the selector. */}}
{{- define "glidepath.labels" -}}
{{- $root := .root }}
{{- $ours := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/component" $root.Values.controller.component }}
{{- include "glidepath.strings" (concat (list $ours) (.labels | default list) (list (include "glidepath.selector" $root | fromYaml))) }}
{{- end }}

{{- /* Takes `root`, and optionally `name` or `suffix`, `namespace` or `clusterWide`, `labels` and `annotations`. */}}
{{- define "glidepath.metadata" -}}
metadata:
  name: {{ .name | default (print (include "glidepath.name" .root) (.suffix | default "")) | quote }}
  {{- if not .clusterWide }}
  namespace: {{ .namespace | default (include "glidepath.namespace" .root) | quote }}
  {{- end }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
  {{- with include "glidepath.strings" (.annotations | default list) }}
  annotations:
    {{- . | nindent 4 }}
  {{- end }}
{{- end }}

{{- /* The parts of controller.image that name Argo Rollouts' image, which would run it in our place. */}}
{{- define "glidepath.argoImageKeys" -}}
{{- $image := .Values.controller.image }}
{{- if eq (base $image.repository) "argo-rollouts" }}registry repository tag
{{- else if and (eq $image.repository "glidepath") (hasPrefix "v1." (toString $image.tag)) }}tag
{{- end }}
{{- end }}

{{- define "glidepath.image" -}}
{{- $image := deepCopy .Values.controller.image }}
{{- range include "glidepath.argoImageKeys" . | splitList " " }}{{ $_ := unset $image . }}{{ end }}
{{- $tag := $image.tag | default .Chart.AppVersion }}
{{- with $image.registry }}{{ . }}/{{ end }}{{ $image.repository | default "glidepath" }}:{{ kindIs "string" $tag | ternary $tag (toJson $tag) }}
{{- end }}

{{- /* Each key in `values` that `schema` does not list, followed by a space. */}}
{{- define "glidepath.unknownKeys" -}}
{{- range $key, $value := .values }}
{{- $known := get $.schema.properties $key }}
{{- if not $known }}{{ print $.prefix $key " " }}
{{- else if and $known.properties (kindIs "map" $value) }}
{{- include "glidepath.unknownKeys" (dict "values" $value "schema" $known "prefix" (print $.prefix $key ".")) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "glidepath.keysWithoutEffect" -}}
{{- $schema := .Files.Get "files/values.schema.json" | fromJson }}
{{- $keys := include "glidepath.unknownKeys" (dict "values" .Values "schema" $schema "prefix" "") | splitList " " }}
{{- range include "glidepath.argoImageKeys" . | splitList " " | compact }}
{{- $keys = append $keys (print "controller.image." .) }}
{{- end }}
{{- $keys | compact | sortAlpha | join ", " }}
{{- end }}

{{- /* Takes `root`, `rules` (YAML), and optionally `suffix` and `clusterWide`. Grants them to the controller. */}}
{{- define "glidepath.grant" -}}
{{- $kind := .clusterWide | default false | ternary "ClusterRole" "Role" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "glidepath.metadata" . }}
rules:
  {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "glidepath.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ print (include "glidepath.name" .root) (.suffix | default "") | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "glidepath.serviceAccount" .root | quote }}
    namespace: {{ include "glidepath.namespace" .root | quote }}
{{- end }}
