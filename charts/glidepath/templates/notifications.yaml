{{- $settings := .Values.notifications }}
{{- if $settings.configmap.create }}
{{- $parts := list $settings.notifiers $settings.templates $settings.triggers }}
{{- with $settings.subscriptions }}
{{- $parts = append $parts (dict "subscriptions" (toYaml .)) }}
{{- end }}
{{- $name := "argo-rollouts-notification-configmap" }}
{{- with include "glidepath.strings" $parts }}
---
apiVersion: v1
kind: ConfigMap
{{ include "glidepath.metadata" (dict "root" $ "name" $name) }}
data:
  {{- . | nindent 2 }}
{{- else }}
{{- /*
With no data, applying the ConfigMap could erase someone else's. But leaving out one that the release already has
would delete it, with whatever was added by hand. Helm can look. Argo CD, which names the cluster's kinds but
answers no lookup, is told to neither apply nor prune it.
*/}}
{{- $live := lookup "v1" "ConfigMap" (include "glidepath.namespace" $) "" }}
{{- $isListed := and (not $live) ($.Capabilities.APIVersions.Has "v1/ConfigMap") }}
{{- range $live.items }}
{{- $release := dig "annotations" "meta.helm.sh/release-name" "" .metadata }}
{{- if and $.Release.IsUpgrade (eq .metadata.name $name) (eq $release $.Release.Name) }}{{ $isListed = true }}{{ end }}
{{- end }}
{{- if $isListed }}
{{- $leave := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/hook" "Skip" }}
---
apiVersion: v1
kind: ConfigMap
{{ include "glidepath.metadata" (dict "root" $ "name" $name "annotations" (list $leave)) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $settings.secret.create }}
---
apiVersion: v1
kind: Secret
{{ include "glidepath.metadata" (dict "root" . "name" "argo-rollouts-notification-secret" "annotations" (list $settings.secret.annotations)) }}
type: Opaque
{{- /* Not stringData: a key removed from that would stay in the Secret. */}}
{{- with $settings.secret.items }}
data:
  {{- range $key, $value := . }}
  {{ quote $key }}: {{ kindIs "string" $value | ternary $value (toJson $value) | b64enc | quote }}
  {{- end }}
{{- end }}
{{- end }}
