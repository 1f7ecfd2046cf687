# Install the five CRDs with the chart, and upgrade them with it.
installCRDs: true
# Leave the CRDs on uninstall. Deleting them deletes every Rollout, and with it every pod.
keepCRDs: true
# false: watch only the release's namespace, with a Role in place of a ClusterRole.
clusterInstall: true
# Let the built-in view, edit and admin roles cover Rollouts and their kin. Needs clusterInstall.
createClusterAggregateRoles: true

imagePullSecrets: []

serviceAccount:
  create: true
  name: glidepath
  annotations: {}

controller:
  # 0 or 1: the controller holds no leader election.
  replicas: 1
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
  extraArgs: []
  extraEnv: []
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
