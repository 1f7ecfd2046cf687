{{- /* What all viewers' fleets are made from. A release's page and a command use the viewer's own rights. */}}
{{- define "glidepath.dashboard.fleetRules" }}
- apiGroups: [argoproj.io]
  resources: [rollouts, analysisruns, experiments]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: ['']
  resources: [pods]
  verbs: [list]
{{- /* To tell that no controller runs. Where it may not list them all, it asks for its own namespace's by name. */}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [{{ .Values.clusterInstall | ternary "list" "get" }}]
{{- end }}

{{- /* Takes dashboard.impersonation. */}}
{{- define "glidepath.dashboard.impersonationRules" }}
{{- range $kind := .groupsClaim | empty | ternary (list "users") (list "users" "groups") }}
- apiGroups: ['']
  resources: [{{ $kind }}]
  {{- with get $ $kind }}
  resourceNames: {{ toStrings . | toJson }}
  {{- end }}
  verbs: [impersonate]
{{- end }}
{{- end }}

{{- define "glidepath.dashboard.sessionRules" }}
- apiGroups: ['']
  resources: [secrets]
  resourceNames: [{{ .sessionSecret }}]
  verbs: [get, patch]
{{- end }}

{{- with $d := include "glidepath.dashboard" . | fromYaml }}
{{- if $d.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "glidepath.metadata" (dict "root" $ "of" $d "name" $d.account "annotations" (list $d.serviceAccount.annotations)) }}
{{- end }}
{{- if $d.sessionSecret }}
---
{{- /* The first pod writes the key. With no `data` here, neither Helm nor Argo CD takes it away or sees drift. */}}
apiVersion: v1
kind: Secret
{{ include "glidepath.metadata" (dict "root" $ "of" $d "name" $d.sessionSecret) }}
type: Opaque
---
{{ include "glidepath.grant" (dict "root" $ "of" $d "suffix" "-session" "rules" (include "glidepath.dashboard.sessionRules" $d)) }}
{{- end }}
{{- if or $d.createClusterRole (not $.Values.clusterInstall) }}
---
{{ include "glidepath.grant" (dict "root" $ "of" $d "clusterWide" $.Values.clusterInstall "rules" (include "glidepath.dashboard.fleetRules" $)) }}
{{- end }}
{{- if and $d.createClusterRole $d.impersonation.enabled }}
---
{{ include "glidepath.grant" (dict "root" $ "of" $d "suffix" "-impersonation" "clusterWide" true "rules" (include "glidepath.dashboard.impersonationRules" $d.impersonation)) }}
{{- end }}
{{- end }}
