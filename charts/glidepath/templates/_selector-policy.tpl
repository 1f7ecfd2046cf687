{{- /* The API version of the selector policy, or nothing if it is off. */}}
{{- define "glidepath.selectorPolicyVersion" -}}
{{- $settings := .Values.selectorPolicy }}
{{- $served := "" }}
{{- range list "v1beta1" "v1" }}
{{- $version := print "admissionregistration.k8s.io/" . }}
{{- if $.Capabilities.APIVersions.Has (print $version "/MutatingAdmissionPolicy") }}{{ $served = $version }}{{ end }}
{{- end }}
{{- $mayBeClusterWide := and .Values.clusterInstall .Values.controller.createClusterRole }}
{{- if kindIs "bool" $settings.enabled | ternary $settings.enabled (and $served $mayBeClusterWide) }}
{{- $settings.apiVersion | default $served | default "admissionregistration.k8s.io/v1beta1" }}
{{- end }}
{{- end }}

{{- /* Takes `root`, `suffix`, `group`, `resource`, and the CEL expressions `isUnpinned` and `repin`. */}}
{{- define "glidepath.pinPolicy" -}}
{{- $root := .root }}
{{- $apiVersion := include "glidepath.selectorPolicyVersion" $root }}
{{- $metadata := include "glidepath.metadata" (dict "root" $root "suffix" .suffix "clusterWide" true) }}
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
{{ $metadata }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    {{- if not $root.Values.clusterInstall }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ include "glidepath.namespace" $root | quote }}
    {{- end }}
    resourceRules:
      - apiGroups: [{{ quote .group }}]
        apiVersions: ['*']
        operations: [UPDATE]
        resources: [{{ .resource }}]
  matchConditions:
    - name: was-pinned-by-glidepath
      expression: >-
        has(oldObject.metadata.annotations) && 'glidepath.dev/pinned-hash' in oldObject.metadata.annotations
    # Glidepath itself unpins what it no longer manages.
    - name: is-not-glidepath
      expression: >-
        !(has(request.options) && has(request.options.fieldManager) &&
        request.options.fieldManager == 'rollouts-controller')
    - name: would-be-unpinned
      expression: >-
        {{- .isUnpinned | trim | nindent 8 }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          {{- .repin | trim | nindent 10 }}
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ print (include "glidepath.name" $root) .suffix | quote }}
{{- end }}
