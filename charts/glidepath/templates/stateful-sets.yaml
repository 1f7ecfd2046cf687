{{- $choice := (.Values.statefulSets | default dict).protectPartition }}
{{- $mayBeClusterWide := and .Values.clusterInstall .Values.controller.createClusterRole }}
{{- $isServed := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- if kindIs "bool" $choice | ternary $choice (and $mayBeClusterWide $isServed) }}
{{- /* Releases in different namespaces may have one name. */}}
{{- $suffix := .Values.clusterInstall | ternary "-keep-partition" (print "-keep-partition-" (include "glidepath.namespace" .)) }}
{{- $metadata := include "glidepath.metadata" (dict "root" . "suffix" $suffix "clusterWide" true) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ $metadata }}
spec:
  # It guards against a slip. A fault in it must not hold up a scaling, or the fix for an outage.
  failurePolicy: Ignore
  matchConstraints:
    {{- if not .Values.clusterInstall }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ include "glidepath.namespace" . | quote }}
    {{- end }}
    objectSelector:
      matchExpressions:
        - { key: glidepath.dev/claimed, operator: Exists }
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [statefulsets]
  matchConditions:
    - name: was-claimed
      expression: >-
        has(oldObject.metadata.labels) && 'glidepath.dev/claimed' in oldObject.metadata.labels
    - name: is-not-glidepath
      expression: >-
        !(has(request.options) && has(request.options.fieldManager) &&
        request.options.fieldManager == 'glidepath-partition')
  variables:
    - name: partition
      expression: object.spec.updateStrategy.?rollingUpdate.?partition.orValue(0)
    - name: movesPartition
      expression: variables.partition != oldObject.spec.updateStrategy.?rollingUpdate.?partition.orValue(0)
    # A status that is behind may not show a new template yet.
    - name: mayBeUpdating
      expression: >-
        oldObject.status.?currentRevision.orValue('') != oldObject.status.?updateRevision.orValue('') ||
        oldObject.status.?observedGeneration.orValue(0) < oldObject.metadata.generation
  validations:
    - expression: >-
        variables.partition == 2147483647 ||
        (object.spec.template == oldObject.spec.template && !(variables.movesPartition && variables.mayBeUpdating))
      reason: Forbidden
      message: >-
        a Rollout releases this StatefulSet, and this change would let Kubernetes update its pods without the steps.
        Leave spec.updateStrategy.rollingUpdate.partition out of the manifest, keep the type RollingUpdate, and apply it
        rather than replace it. If you did, a pod is just being replaced: try again in a moment.
        To do without the steps, delete the Rollout first.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ include "glidepath.objectName" (dict "root" . "suffix" $suffix) }}
  validationActions: [Deny]
{{- end }}
