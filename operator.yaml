# Written by `npm run generate` from charts/glidepath. Do not edit.
# Apply prerequisites.yaml first.
# Install with: kubectl apply --server-side -f operator.yaml
# Uninstall with: kubectl delete -f operator.yaml
---
# Version 0.1.0 of operator.yaml held the namespace and the notification ConfigMap, so an upgrade that prunes would
# delete them, with your Secrets and settings. This refuses that. It has no server and needs none: it is a webhook
# because an admission policy takes a second to come into force, and a prune follows the apply at once.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: glidepath-keep-namespace
  labels:
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/instance: glidepath
  annotations:
    # Within a wave, Argo CD prunes first.
    argocd.argoproj.io/sync-wave: '-1'
webhooks:
  - name: kept-on-purpose.while-glidepath-is-installed.glidepath.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: { namespace: glidepath, name: none }
    namespaceSelector:
      matchLabels: { kubernetes.io/metadata.name: glidepath }
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [DELETE]
        resources: [namespaces, configmaps]
    matchConditions:
      - name: holds-what-is-yours
        expression: >-
          request.kind.kind == 'Namespace' ||
          (oldObject.metadata.name == 'argo-rollouts-notification-configmap' && has(oldObject.data) &&
          has(oldObject.metadata.labels) && 'app.kubernetes.io/name' in oldObject.metadata.labels &&
          oldObject.metadata.labels['app.kubernetes.io/name'] == 'glidepath')
---
# Source: glidepath/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "glidepath"
  namespace: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: glidepath
      app.kubernetes.io/instance: "glidepath"

---
# Source: glidepath/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "glidepath"
  namespace: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0

---
# Source: glidepath/templates/aggregate-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "glidepath-aggregate-to-edit"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [argoproj.io]
    resources:
      - rollouts
      - rollouts/scale
      - rollouts/status
      - analysistemplates
      - clusteranalysistemplates
      - analysisruns
      - experiments
    verbs: [create, update, patch, delete, deletecollection]
---
# Source: glidepath/templates/aggregate-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "glidepath-aggregate-to-view"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [argoproj.io]
    resources:
      - rollouts
      - rollouts/scale
      - rollouts/status
      - analysistemplates
      - clusteranalysistemplates
      - analysisruns
      - experiments
    verbs: [get, list, watch]
  # Only the controller writes the history.
  - apiGroups: [glidepath.dev]
    resources: [releaserecords]
    verbs: [get, list, watch]

---
# Source: glidepath/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - list
  - apiGroups:
    - argoproj.io
    resources:
    - rollouts
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - argoproj.io
    resources:
    - rollouts/status
    verbs:
    - patch
  - apiGroups:
    - glidepath.dev
    resources:
    - releaserecords
    verbs:
    - list
    - create
    - patch
    - delete
  - apiGroups:
    - argoproj.io
    resources:
    - rollouts/finalizers
    verbs:
    - update
  - apiGroups:
    - apps
    resources:
    - replicasets
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - apps
    resources:
    - deployments
    - statefulsets
    - controllerrevisions
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - ""
    resources:
    - podtemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - services
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - argoproj.io
    resources:
    - experiments
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - argoproj.io
    resources:
    - experiments/finalizers
    verbs:
    - update
  - apiGroups:
    - ""
    resources:
    - services
    verbs:
    - create
    - delete
  - apiGroups:
    - argoproj.io
    resources:
    - analysisruns
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - argoproj.io
    resources:
    - analysisruns/finalizers
    verbs:
    - update
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
  - apiGroups:
    - argoproj.io
    resources:
    - analysistemplates
    - clusteranalysistemplates
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - ""
    resources:
    - pods/eviction
    verbs:
    - create
  - apiGroups:
    - networking.k8s.io
    resources:
    - ingresses
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - autoscaling
    resources:
    - horizontalpodautoscalers
    verbs:
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - list
  - apiGroups:
    - getambassador.io
    resources:
    - mappings
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - apisix.apache.org
    resources:
    - apisixroutes
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - elbv2.k8s.aws
    - eks.amazonaws.com
    resources:
    - targetgroupbindings
    verbs:
    - list
  - apiGroups:
    - discovery.k8s.io
    resources:
    - endpointslices
    verbs:
    - list
  - apiGroups:
    - gateway.networking.k8s.io
    resources:
    - httproutes
    - grpcroutes
    - tcproutes
    - tlsroutes
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - networking.istio.io
    resources:
    - virtualservices
    - destinationrules
    verbs:
    - get
    - list
    - watch
    - patch
  - apiGroups:
    - split.smi-spec.io
    resources:
    - trafficsplits
    verbs:
    - get
    - list
    - watch
    - create
    - patch
    - delete
  - apiGroups:
    - traefik.io
    - traefik.containo.us
    resources:
    - traefikservices
    verbs:
    - get
    - list
    - watch
    - patch
---
# Source: glidepath/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "glidepath"
subjects:
  - kind: ServiceAccount
    name: "glidepath"
    namespace: "glidepath"

---
# Source: glidepath/templates/rbac-own-namespace.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "glidepath-own-namespace"
  namespace: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - list
    - create
  - apiGroups:
    - coordination.k8s.io
    resourceNames:
    - argo-rollouts-controller-lock
    - argo-rollouts-controller-lock.glidepath
    resources:
    - leases
    verbs:
    - update
  - apiGroups:
    - ""
    resourceNames:
    - argo-rollouts-notification-configmap
    - argo-rollouts-notification-secret
    resources:
    - configmaps
    - secrets
    verbs:
    - list
    - watch
  - apiGroups:
    - ""
    resourceNames:
    - argo-rollouts-config
    resources:
    - configmaps
    verbs:
    - list
    - watch
  - apiGroups:
    - ""
    resourceNames:
    - default
    resources:
    - serviceaccounts
    verbs:
    - get
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - list
---
# Source: glidepath/templates/rbac-own-namespace.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "glidepath-own-namespace"
  namespace: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "glidepath-own-namespace"
subjects:
  - kind: ServiceAccount
    name: "glidepath"
    namespace: "glidepath"

---
# Source: glidepath/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "glidepath"
  namespace: "glidepath"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app.kubernetes.io/instance: glidepath
      app.kubernetes.io/name: glidepath
  template:
    metadata:
      labels:
        app.kubernetes.io/component: rollouts-controller
        app.kubernetes.io/instance: glidepath
        app.kubernetes.io/name: glidepath
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: "glidepath"
      terminationGracePeriodSeconds: 30
      containers:
        - name: glidepath
          image: "glidepath:0.1.0"
          imagePullPolicy: IfNotPresent
          workingDir: /home/argo-rollouts
          args:
            - controller
            - --healthzPort=8080
            - --metricsPort=8090
            - --loglevel=info
            - --logformat=text
            - --denied-addresses=link-local,metadata,loopback
          ports:
            - name: healthz
              containerPort: 8080
            - name: metrics
              containerPort: 8090
          livenessProbe:
            httpGet:
              path: /healthz
              port: healthz
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet:
              path: /healthz
              port: healthz
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
          - mountPath: /home/argo-rollouts/plugin-bin
            name: plugin-bin
          - mountPath: /tmp
            name: tmp
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - emptyDir: {}
        name: plugin-bin
      - emptyDir: {}
        name: tmp
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/instance: glidepath
                    app.kubernetes.io/name: glidepath

---
# Source: glidepath/templates/crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "glidepath-keep-crds"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ['*']
        operations: [DELETE]
        resources: [customresourcedefinitions]
  validations:
    - expression: "!(oldObject.metadata.name in [\"analysisruns.argoproj.io\",\"analysistemplates.argoproj.io\",\"clusteranalysistemplates.argoproj.io\",\"experiments.argoproj.io\",\"releaserecords.glidepath.dev\",\"rollouts.argoproj.io\"])"
      message: >-
        kept on purpose, as deleting it deletes every Rollout and its pods. To delete it all the same,
        uninstall Glidepath first.
---
# Source: glidepath/templates/stateful-sets.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "glidepath-keep-partition"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  # It guards against a slip. A fault in it must not hold up a scaling, or the fix for an outage.
  failurePolicy: Ignore
  matchConstraints:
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
# Source: glidepath/templates/crds.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "glidepath-keep-crds"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: glidepath-keep-crds
  validationActions: [Deny]

---
# Source: glidepath/templates/stateful-sets.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "glidepath-keep-partition"
  labels:
    app.kubernetes.io/component: rollouts-controller
    app.kubernetes.io/instance: glidepath
    app.kubernetes.io/name: glidepath
    app.kubernetes.io/version: 0.1.0
spec:
  policyName: "glidepath-keep-partition"
  validationActions: [Deny]
