# An Argo CD Application for an app whose Rollout Glidepath runs. See docs/gitops.md.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: web
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      # A sync then leaves a route or a Service alone unless Git has changed it.
      - ApplyOutOfSyncOnly=true
      # What replaces a Rollout is up before the Rollout goes.
      - PruneLast=true
    # An abort fails a sync that has a PostSync hook or a later wave. Its retry then takes your revert.
    # `refresh` needs Argo CD 3.2.
    retry:
      limit: 5
      refresh: true
  ignoreDifferences:
    # By pointer: a selector is one field, so a rule by manager would hide your own edits to it.
    - group: ''
      kind: Service
      jsonPointers: [/spec/selector/rollouts-pod-template-hash]
    # Keep the entries for your router. NGINX and SMI need none: their canary objects are not in Git.
    - group: networking.istio.io
      kind: VirtualService
      managedFieldsManagers: [rollouts-controller]
    - group: networking.istio.io
      kind: DestinationRule
      jqPathExpressions: ['.spec.subsets[].labels["rollouts-pod-template-hash"]']
    - group: gateway.networking.k8s.io
      kind: '*'
      managedFieldsManagers: [rollouts-controller]
    - group: traefik.io
      kind: TraefikService
      managedFieldsManagers: [rollouts-controller]
    - group: apisix.apache.org
      kind: ApisixRoute
      managedFieldsManagers: [rollouts-controller]
    # ALB's actions are annotations on your Ingress.
    - group: networking.k8s.io
      kind: Ingress
      managedFieldsManagers: [rollouts-controller]
