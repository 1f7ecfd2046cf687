{{- if .Values.selectorPolicy.enabled }}
{{- $metadata := include "glidepath.metadata" (dict "root" . "suffix" "-keep-pins" "clusterWide" true) }}
{{- $apiVersion := .Values.selectorPolicy.apiVersion }}
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
{{ $metadata }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    {{- if not .Values.clusterInstall }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ include "glidepath.namespace" . | quote }}
    {{- end }}
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [services]
  matchConditions:
    # A record that disagrees with the selector is stale: another controller has moved the pin.
    - name: was-pinned-by-glidepath
      expression: >-
        has(oldObject.metadata.annotations) && 'glidepath.dev/pinned-hash' in oldObject.metadata.annotations &&
        has(oldObject.spec.selector) && 'rollouts-pod-template-hash' in oldObject.spec.selector &&
        oldObject.spec.selector['rollouts-pod-template-hash'] == oldObject.metadata.annotations['glidepath.dev/pinned-hash']
    # Glidepath itself unpins a Service that it no longer manages.
    - name: is-not-glidepath
      expression: >-
        !(has(request.options) && has(request.options.fieldManager) &&
        request.options.fieldManager == 'rollouts-controller')
    - name: would-be-unpinned
      expression: >-
        has(object.spec.selector) && size(object.spec.selector) > 0 &&
        !('rollouts-pod-template-hash' in object.spec.selector)
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: 'add', path: '/spec/selector/rollouts-pod-template-hash',
          value: oldObject.metadata.annotations['glidepath.dev/pinned-hash']}]
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ include "glidepath.name" . }}-keep-pins
{{- end }}
