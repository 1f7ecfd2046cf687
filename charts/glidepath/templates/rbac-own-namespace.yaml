{{- /* What the controller needs only in the namespace where it runs. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: glidepath-own-namespace
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, create, update]
  # Finds the Secret that names Istio's primary cluster.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: glidepath-own-namespace
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: glidepath-own-namespace
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name | quote }}
    namespace: {{ .Release.Namespace | quote }}
