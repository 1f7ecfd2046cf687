{{- /* Deleting a CRD deletes every Rollout, and with it every pod, so neither Helm, Argo CD nor Flux may. */}}
{{- $given := .Values.crdAnnotations | default dict }}
{{- $syncOptions := list "Prune=false" "Delete=false" }}
{{- range get $given "argocd.argoproj.io/sync-options" | nospace | splitList "," | compact }}
{{- if not (regexMatch "^(Prune|Delete)=" .) }}{{ $syncOptions = append $syncOptions . }}{{ end }}
{{- end }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" (join "," $syncOptions) "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
{{- $names := list }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $names = append $names $crd.metadata.name }}
{{- if $.Values.installCRDs }}
{{- $_ := set $crd.metadata "annotations" (include "glidepath.strings" (list $crd.metadata.annotations $given $keep) | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- if .Values.protectCRDs }}
{{- $metadata := include "glidepath.metadata" (dict "root" . "suffix" "-keep-crds" "clusterWide" true) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ $metadata }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [DELETE]
        resources: [customresourcedefinitions]
  validations:
    - expression: {{ printf "!(oldObject.metadata.name in %s)" (toJson $names) | quote }}
      message: >-
        kept on purpose, as deleting it deletes every Rollout and its pods. To delete it all the same,
        uninstall Glidepath first.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ include "glidepath.name" . }}-keep-crds
  validationActions: [Deny]
{{- end }}
