{{- $pdb := .Values.controller.pdb }}
{{- if $pdb.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "glidepath.metadata" (dict "root" . "labels" (list $pdb.labels) "annotations" (list $pdb.annotations)) }}
spec:
  {{- /* Zero is a setting too. */}}
  {{- if regexMatch "^\\d" (toString $pdb.minAvailable) }}
  minAvailable: {{ $pdb.minAvailable }}
  {{- else if regexMatch "^\\d" (toString $pdb.maxUnavailable) }}
  maxUnavailable: {{ $pdb.maxUnavailable }}
  {{- else }}
  maxUnavailable: 1
  {{- end }}
  selector:
    matchLabels:
      {{- include "glidepath.selector" . | nindent 6 }}
{{- end }}
