/** The command-line flags of the control plane's three programs. */

/** etcd makes its sockets in its working directory, and takes no name but one of the form host:port. */
export const ETCD_SOCKET = 'client:0';
export const PEER_SOCKET = 'peer:0';

/** etcd has no sign-in, so it gets no port, which every user of the machine could reach. */
export const etcdFlags = (dataDir: string): string[] => [
  `--data-dir=${dataDir}`,
  `--listen-client-urls=unix://${ETCD_SOCKET}`,
  `--advertise-client-urls=unix://${ETCD_SOCKET}`,
  `--listen-peer-urls=unix://${PEER_SOCKET}`,
  `--initial-advertise-peer-urls=unix://${PEER_SOCKET}`,
  `--initial-cluster=default=unix://${PEER_SOCKET}`,
  // A lone member still waits out one election before it serves.
  '--heartbeat-interval=40',
  '--election-timeout=200',
];

/** As variables, because an etcd that lacks one of these ignores it, but would refuse the flag. */
export const ETCD_ENV = { ETCD_UNSAFE_NO_FSYNC: 'true', ETCD_UNSUPPORTED_ARCH: 'arm64' };

/** Spends some memory to collect garbage less often. */
export const GO_ENV = { GOGC: '200' };

export interface ApiServerFiles {
  readonly certificates: string;
  readonly tokens: string;
  readonly signingKey: string;
}

export const apiServerFlags = (port: number, etcdSocket: string, files: ApiServerFiles): string[] => [
  `--etcd-servers=unix://${etcdSocket}`,
  '--bind-address=127.0.0.1',
  '--advertise-address=127.0.0.1',
  '--endpoint-reconciler-type=none',
  `--secure-port=${port}`,
  `--cert-dir=${files.certificates}`,
  `--token-auth-file=${files.tokens}`,
  '--authorization-mode=RBAC',
  '--service-account-issuer=https://kubernetes.default.svc',
  `--service-account-key-file=${files.signingKey}`,
  `--service-account-signing-key-file=${files.signingKey}`,
  '--service-cluster-ip-range=10.96.0.0/16',
  '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
  // No node controller runs to lift the taint that this puts on a new Node.
  '--disable-admission-plugins=TaintNodesByCondition',
  // It needs a newer etcd than conda-forge's: a watch without a resourceVersion would time out.
  '--feature-gates=WatchList=false',
  '--enable-priority-and-fairness=false',
  '--profiling=false',
];

const CONTROLLERS = [
  'clusterrole-aggregation',
  'deployment',
  'disruption',
  'endpointslice',
  'garbagecollector',
  'horizontalpodautoscaling',
  'job',
  'namespace',
  'replicaset',
  'resourcequota',
  'serviceaccount',
  'statefulset',
  'ttl-after-finished',
];

export const controllerManagerFlags = (
  kubeconfig: string,
  controllers: readonly string[] = CONTROLLERS,
): string[] => [
  `--kubeconfig=${kubeconfig}`,
  `--controllers=${controllers.join(',')}`,
  '--secure-port=0',
  '--leader-elect=false',
  '--kube-api-qps=1000',
  '--kube-api-burst=2000',
  // An HPA waits this long even to act on a change to its own spec.
  '--horizontal-pod-autoscaler-sync-period=1s',
];
