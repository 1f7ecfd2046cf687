{{- /* This file stands alone, so that `helm template --show-only` can add the feature to operator.yaml. */}}
{{- define "glidepath.versionedConfigRules" }}
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}
{{- $settings := .Values.versionedConfig | default dict }}
{{- if $settings.enabled }}
{{- if or .Values.controller.createClusterRole (not .Values.clusterInstall) }}
{{ include "glidepath.grant" (dict "root" . "suffix" "-versioned-config" "clusterWide" .Values.clusterInstall
  "rules" (include "glidepath.versionedConfigRules" .)) }}
{{- end }}
{{- $mayBeClusterWide := and .Values.clusterInstall .Values.controller.createClusterRole }}
{{- if kindIs "bool" $settings.protectCopies | ternary $settings.protectCopies $mayBeClusterWide }}
{{- /* Releases in different namespaces may have one name. */}}
{{- $suffix := .Values.clusterInstall | ternary "-keep-config" (print "-keep-config-" (include "glidepath.namespace" .)) }}
{{- $metadata := include "glidepath.metadata" (dict "root" . "suffix" $suffix "clusterWide" true) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ $metadata }}
spec:
  # It guards against a slip. A fault in it must not hold up the deletion of a Rollout or a namespace.
  failurePolicy: Ignore
  matchConstraints:
    {{- if not .Values.clusterInstall }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ include "glidepath.namespace" . | quote }}
    {{- end }}
    objectSelector:
      matchLabels:
        glidepath.dev/versioned: copy
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [configmaps]
  variables:
    - name: owners
      expression: >-
        oldObject.metadata.?ownerReferences.orValue([]).filter(owner, owner.kind == 'Rollout')
    # Account names differ between installs and between clusters. Every Glidepath and the garbage collector have this
    # right, and name the uid of what they delete, which kubectl does not.
    - name: isCleanup
      expression: >-
        has(request.options.preconditions) && has(request.options.preconditions.uid) &&
        authorizer.group('argoproj.io').resource('rollouts').subresource('finalizers')
        .namespace(request.namespace).check('update').allowed()
  validations:
    - expression: >-
        size(variables.owners) == 0 || has(namespaceObject.metadata.deletionTimestamp) || variables.isCleanup
      reason: Forbidden
      messageExpression: >-
        'a revision of Rollout ' + variables.owners[0].name + ' can start no pod without this copy of its config, which ' +
        'Glidepath deletes once it is unused. To delete it all the same, first run: kubectl label configmap ' +
        oldObject.metadata.name + ' -n ' + request.namespace + ' glidepath.dev/versioned-'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ $metadata }}
spec:
  policyName: {{ include "glidepath.objectName" (dict "root" . "suffix" $suffix) }}
  validationActions: [Deny]
{{- end }}
{{- end }}
