{{- /* What the controller needs only in the namespace where it runs. */}}
{{- define "glidepath.ownNamespaceRules" }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, create, update]
  - apiGroups: ['']
    resources: [configmaps, secrets]
    resourceNames: [argo-rollouts-notification-configmap, argo-rollouts-notification-secret]
    verbs: [list, watch]
  {{- if and .Values.providerRBAC.enabled .Values.providerRBAC.providers.istio }}
  # Finds the Secret that names Istio's primary cluster.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [list]
  {{- end }}
{{- end }}
{{- $rules := (include "glidepath.ownNamespaceRules" . | fromYaml).rules | toYaml }}
{{- include "glidepath.grant" (dict "root" . "suffix" "-own-namespace" "rules" $rules) }}
