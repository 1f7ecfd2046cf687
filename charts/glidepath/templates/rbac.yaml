{{- $kind := ternary "ClusterRole" "Role" .Values.clusterInstall -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: glidepath
  {{- if not .Values.clusterInstall }}
  namespace: {{ .Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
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
  # Needed to set blockOwnerDeletion on a Rollout's children.
  - apiGroups: [argoproj.io]
    resources: [rollouts/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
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
    verbs: [get, list, watch, create, delete]
  # For arguments and providers' credentials, each read by name when a measurement needs it.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
  - apiGroups: [argoproj.io]
    resources: [analysistemplates, clusteranalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, patch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, tcproutes, tlsroutes]
    verbs: [get, list, watch, patch]
  - apiGroups: [traefik.io, traefik.containo.us]
    resources: [traefikservices]
    verbs: [get, list, watch, patch]
  - apiGroups: [getambassador.io]
    resources: [mappings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [networking.istio.io]
    resources: [virtualservices, destinationrules]
    verbs: [get, list, watch, patch]
  - apiGroups: [split.smi-spec.io]
    resources: [trafficsplits]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apisix.apache.org]
    resources: [apisixroutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: glidepath
  {{- if not .Values.clusterInstall }}
  namespace: {{ .Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "glidepath.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: glidepath
subjects:
  - kind: ServiceAccount
    name: {{ .Values.serviceAccount.name | quote }}
    namespace: {{ .Release.Namespace | quote }}
