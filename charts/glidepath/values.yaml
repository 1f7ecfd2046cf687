# A values file written for the Argo Rollouts chart works here. Any key that is not in this file has no
# effect, and is named in the install notes and in an annotation on the Deployment.

# Install the CRDs with the chart, and upgrade them with it. Uninstalling always leaves them.
installCRDs: true
crdAnnotations: {}
# An admission policy that refuses to delete the CRDs. Needs Kubernetes 1.30. On in operator.yaml.
protectCRDs: false
# false: watch only the release's namespace, with a Role in place of a ClusterRole.
clusterInstall: true
# Let the built-in view, edit and admin roles cover Rollouts and their kin. Needs clusterInstall.
createClusterAggregateRoles: true
# The release's namespace when empty.
namespaceOverride: ''

# Two aids for apps that Helm 4 or Flux deploys: see docs/gitops.md. Set both to false before going back to Argo Rollouts.
selectorPolicy:
  # MutatingAdmissionPolicies keep the pinned hashes in Services and DestinationRules, so an upgrade needs no force.
  # null: on if the cluster serves that kind, and this release makes cluster-wide objects.
  enabled: null
  # The newest version that the cluster serves when empty.
  apiVersion: ''
standardStatus:
  # An integer observedGeneration, and Reconciling and Stalled conditions. Argo Rollouts' kubectl plugin cannot read it.
  # null: for the Rollouts that Helm 4 or Flux creates.
  enabled: null

# Rollouts may release their ConfigMaps with their pods: see docs/versioned-config.md.
versionedConfig:
  # Lets the controller read and write ConfigMaps in every namespace that it watches.
  enabled: false
  # An admission policy that refuses to delete a revision's copy of a ConfigMap. Needs Kubernetes 1.30.
  # null: on if this release makes cluster-wide objects.
  protectCopies: null

# Rollouts may release StatefulSets: see docs/stateful-sets.md.
statefulSets:
  # An admission policy that refuses an edit which would take such a StatefulSet past its Rollout's steps.
  # null: on from Kubernetes 1.30, if this release makes cluster-wide objects.
  protectPartition: null

imagePullSecrets: []
podAnnotations: {}
podLabels: {}
# On the metrics Service and the dashboard's.
serviceAnnotations: {}
# More manifests, as objects or strings. Each is rendered as a template.
extraObjects: []

global:
  deploymentAnnotations: {}
  deploymentLabels: {}
  revisionHistoryLimit: 10
  dnsConfig: {}

serviceAccount:
  create: true
  # The Deployment's name when empty.
  name: ''
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

controller:
  # One leads; the others stand by.
  replicas: 2
  image:
    registry: ''
    repository: glidepath
    # The chart's appVersion when empty.
    tag: ''
    pullPolicy: IfNotPresent
  logging:
    level: info
    format: text
  containerPorts:
    metrics: 8090
    healthz: 8080
  # Also read notification settings from each Rollout's own namespace.
  selfServiceNotification: false
  # Ask AWS whether a load balancer has each update's weights and pods. The controller then needs an IAM role.
  awsVerifyTargetGroup: false
  # Analysis may get Secrets by name. With false, grant the ones that it needs in their own namespaces.
  readSecrets: true
  # false: you grant the cluster-wide rights yourself.
  createClusterRole: true
  # The app.kubernetes.io/component label.
  component: rollouts-controller
  # Any --instance-id must be given here: the role names the Lease that goes with it.
  extraArgs: []
  extraEnv: []
  # Argo Rollouts' Go plugins: see docs/plugins.md. Each item has a name, a location and, best, a sha256.
  trafficRouterPlugins: []
  metricProviderPlugins: []
  stepPlugins: []
  # argo-rollouts-config, from those three lists. It is not made while they hold no plugin but the built-in Gateway API.
  createConfigmap: true
  # Enough for 2,000 Rollouts with 10 revisions each, and for about one update a second. Add 50Mi for each plugin.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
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
  lifecycle: {}
  terminationGracePeriodSeconds: 30
  deploymentAnnotations: {}
  deploymentLabels: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  # When empty, the replicas prefer different nodes.
  affinity: {}
  # One without a labelSelector selects the controller's pods.
  topologySpreadConstraints: []
  priorityClassName: ''
  initContainers: []
  # Manifests may call the pod's loopback only if it has one of these. --denied-addresses in extraArgs overrides that.
  extraContainers: []
  volumes: []
  volumeMounts: []
  pdb:
    enabled: true
    # With neither set, one pod may be unavailable.
    minAvailable: null
    maxUnavailable: null
    labels: {}
    annotations: {}
  networkPolicy:
    enabled: false
    # Who may reach the metrics port: anyone when empty. No other port is open.
    from: []
    # Egress is unrestricted when empty. Allow DNS, the API server, metric providers, notification services,
    # and the hosts that plugins come from and call.
    egress: []
  metrics:
    # A Service for /metrics. The pods serve it either way.
    enabled: false
    service:
      portName: metrics
      port: 8090
      annotations: {}
    # Needs metrics.enabled and the Prometheus Operator.
    serviceMonitor:
      enabled: false
      namespace: ''
      # false: Prometheus renames a Rollout's namespace label to exported_namespace.
      honorLabels: false
      additionalLabels: {}
      additionalAnnotations: {}
      relabelings: []
      metricRelabelings: []
      tlsConfig: {}
    # The alerts in files/alerts.yaml. Needs the Prometheus Operator.
    prometheusRule:
      enabled: false
      additionalLabels: {}
    # files/dashboard.json, in a ConfigMap for Grafana's sidecar.
    grafanaDashboard:
      enabled: false
      labels:
        grafana_dashboard: '1'

# The web dashboard, from the controller's image: see docs/dashboard-install.md.
# Everyone signs in, and then sees and does what their own Kubernetes rights allow.
dashboard:
  enabled: false
  replicas: 1
  # The path that it is served under: rollouts when empty, and / for none.
  rootPath: ''
  # The scheme and host that people use, such as https://rollouts.example.com.
  # When empty, it is the one host of the Ingress, if ingress.tls covers that.
  publicUrl: ''
  # What the page calls the cluster. The host of publicUrl when empty.
  clusterName: ''
  # Sign in by pasting a Kubernetes token.
  # null: on while there is no oidc.issuer, and the chart does not expose the dashboard outside the cluster.
  tokenSignIn: null
  # Sign in with OpenID Connect. The API server must trust this issuer and client, unless impersonation is on.
  oidc:
    issuer: ''
    clientId: ''
    # A Secret of yours, in the dashboard's namespace. A public client has none.
    clientSecret:
      name: ''
      key: client-secret
    # When empty: email, profile, groups and offline_access, where the issuer offers them.
    scopes: []
    # A ConfigMap of yours, with the CA of an issuer that no public CA vouches for.
    ca:
      configMap: ''
      key: ca.crt
  # For a cluster that does not trust the issuer: the dashboard acts as whoever has signed in.
  # Its account may then act as ANY user and group, cluster admins included, unless the two lists narrow that.
  impersonation:
    enabled: false
    # These four work as the API server's --oidc-* flags of those names do. The claim is sub when empty.
    usernameClaim: ''
    usernamePrefix: ''
    # With none, no group is impersonated.
    groupsClaim: ''
    groupsPrefix: ''
    # The only users and groups that it may act as, with their prefixes. A viewer's other groups are left out.
    users: []
    groups: []
  # true is refused. For viewers who only look, give them a role that only reads.
  readonly: false
  # false: you grant the cluster-wide rights yourself.
  createClusterRole: true
  serviceAccount:
    create: true
    # The Deployment's name when empty.
    name: ''
    annotations: {}
  logging:
    level: info
    format: text
  # The app.kubernetes.io/component label.
  component: rollouts-dashboard
  extraArgs: []
  # A GLIDEPATH_SESSION_KEY here takes the place of the chart's session Secret.
  extraEnv: []
  resources:
    requests:
      cpu: 50m
      memory: 256Mi
  # These two are laid over the top-level ones.
  podSecurityContext: {}
  containerSecurityContext: {}
  deploymentAnnotations: {}
  deploymentLabels: {}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  # When empty, the replicas prefer different nodes.
  affinity: {}
  # One without a labelSelector selects the dashboard's pods.
  topologySpreadConstraints: []
  priorityClassName: ''
  volumes: []
  volumeMounts: []
  pdb:
    enabled: false
    # With neither set, one pod may be unavailable.
    minAvailable: null
    maxUnavailable: null
    labels: {}
    annotations: {}
  service:
    type: ClusterIP
    portName: dashboard
    port: 3100
    # The port that the pod listens on.
    targetPort: 3100
    nodePort: null
    loadBalancerClass: ''
    loadBalancerIP: ''
    loadBalancerSourceRanges: []
    externalIPs: []
    labels: {}
    annotations: {}
  ingress:
    enabled: false
    ingressClassName: ''
    hosts: []
    # They must cover rootPath, and reach the dashboard unchanged.
    paths: [/]
    pathType: Prefix
    # Whole Ingress paths, which go before those.
    extraPaths: []
    tls: []
    labels: {}
    annotations: {}
  httproute:
    enabled: false
    parentRefs: []
    hostnames: []
    # Each gets the dashboard as its backend.
    rules:
      - matches:
          - path:
              type: PathPrefix
              value: /
    labels: {}
    annotations: {}

# Rights over each traffic router's objects.
providerRBAC:
  enabled: true
  providers:
    istio: true
    smi: true
    ambassador: true
    traefik: true
    apisix: true
    gatewayAPI: true
    awsLoadBalancerController: true
    # For those routers' plugins. null: on if controller.trafficRouterPlugins lists any that is not built in.
    contour: null
    glooPlatform: null
  # Such as those that another plugin needs.
  additionalRules: []

notifications:
  configmap:
    # argo-rollouts-notification-configmap, from the four keys below. It is not made while all are empty.
    create: true
  notifiers: {}
  templates: {}
  triggers: {}
  subscriptions: []
  secret:
    # argo-rollouts-notification-secret.
    create: false
    items: {}
    annotations: {}
