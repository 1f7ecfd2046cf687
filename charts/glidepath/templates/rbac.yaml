{{- define "glidepath.rules" }}
rules:
  # To notice a controller in another namespace that runs the same Rollouts.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
  - apiGroups: [glidepath.dev]
    resources: [releaserecords]
    verbs: [list, create, patch, delete]
  # Needed to set blockOwnerDeletion on a Rollout's children.
  - apiGroups: [argoproj.io]
    resources: [rollouts/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, controllerrevisions]
    verbs: [get, list, watch, patch]
  - apiGroups: ['']
    resources: [podtemplates]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, watch, patch]
  # Experiments, with the Services and AnalysisRuns that they make.
  - apiGroups: [argoproj.io]
    resources: [experiments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [experiments/finalizers]
    verbs: [update]
  - apiGroups: ['']
    resources: [services]
    verbs: [create, delete]
  - apiGroups: [argoproj.io]
    resources: [analysisruns]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [analysisruns/finalizers]
    verbs: [update]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  {{- if .Values.controller.readSecrets }}
  # For arguments and providers' credentials, each read by name when a measurement needs it.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
  {{- end }}
  - apiGroups: [argoproj.io]
    resources: [analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  # Only events tell why an analysis Job's pod is refused, or cannot be set up.
  - apiGroups: ['']
    resources: [events]
    verbs: [create, list]
  {{- if .Values.controller.selfServiceNotification }}
  - apiGroups: ['']
    resources: [configmaps, secrets]
    resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
    verbs: [list, watch]
  {{- end }}
{{- end }}
{{- if or .Values.controller.createClusterRole (not .Values.clusterInstall) }}
{{- $rules := (include "glidepath.rules" . | fromYaml).rules }}
{{- if .Values.providerRBAC.enabled }}
{{- range $router, $its := include "glidepath.routerRules" . | fromYaml }}
{{- if get $.Values.providerRBAC.providers $router }}{{ $rules = concat $rules $its }}{{ end }}
{{- end }}
{{- range $router, $its := include "glidepath.pluginRules" . | fromYaml }}
{{- $choice := index $.Values.providerRBAC.providers $router }}
{{- if kindIs "bool" $choice | ternary $choice (include "glidepath.pluginNeeds" $ | fromYaml).hasRouter }}
{{- $rules = concat $rules $its }}
{{- end }}
{{- end }}
{{- $rules = concat $rules (.Values.providerRBAC.additionalRules | default list) }}
{{- end }}
{{- include "glidepath.grant" (dict "root" . "clusterWide" .Values.clusterInstall "rules" (toYaml $rules)) }}
{{- end }}
