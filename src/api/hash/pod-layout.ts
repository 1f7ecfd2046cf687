/** The pod template of Kubernetes 1.34, in the notation of layout.ts. */
import { layoutOf } from './layout.js';

const CONTAINER = `
    name! image command:[]string args:[]string workingDir ports:[]ContainerPort envFrom:[]EnvFromSource
    env:[]EnvVar resources:ResourceRequirements resizePolicy:[]ContainerResizePolicy restartPolicy:*string
    restartPolicyRules:[]ContainerRestartRule volumeMounts:[]VolumeMount volumeDevices:[]VolumeDevice
    livenessProbe:*Probe readinessProbe:*Probe startupProbe:*Probe lifecycle:*Lifecycle={}
    terminationMessagePath=/dev/termination-log terminationMessagePolicy=File imagePullPolicy
    securityContext:*SecurityContext={} stdin:bool stdinOnce:bool tty:bool`;

const METADATA = {
  ObjectMeta: `
    name generateName namespace selfLink uid resourceVersion generation:int64 creationTimestamp:*Time
    deletionTimestamp:*Time deletionGracePeriodSeconds:*int64 labels:{}string annotations:{}string
    ownerReferences:[]OwnerReference finalizers:[]string managedFields:[]ManagedFieldsEntry`,
  OwnerReference: 'apiVersion! kind! name! uid! controller:*bool blockOwnerDeletion:*bool',
  ManagedFieldsEntry: 'manager operation apiVersion time:*Time fieldsType fieldsV1:Json subresource',
  LabelSelector: 'matchLabels:{}string matchExpressions:[]LabelSelectorRequirement',
  LabelSelectorRequirement: 'key! operator! values:[]string',
};

const POD = {
  PodTemplateSpec: 'metadata:ObjectMeta spec:PodSpec',
  PodSpec: `
    volumes:[]Volume initContainers:[]Container containers!:[]Container
    ephemeralContainers:[]EphemeralContainer restartPolicy=Always terminationGracePeriodSeconds:*int64=30
    activeDeadlineSeconds:*int64 dnsPolicy=ClusterFirst nodeSelector:{}string serviceAccountName
    serviceAccount automountServiceAccountToken:*bool nodeName hostNetwork:bool hostPID:bool hostIPC:bool
    shareProcessNamespace:*bool securityContext:*PodSecurityContext={}
    imagePullSecrets:[]LocalObjectReference hostname subdomain affinity:*Affinity={}
    schedulerName=default-scheduler tolerations:[]Toleration hostAliases:[]HostAlias priorityClassName
    priority:*int32 dnsConfig:*PodDNSConfig={} readinessGates:[]PodReadinessGate runtimeClassName:*string
    enableServiceLinks:*bool preemptionPolicy:*string overhead:{}Quantity
    topologySpreadConstraints:[]TopologySpreadConstraint setHostnameAsFQDN:*bool os:*PodOS hostUsers:*bool
    schedulingGates:[]PodSchedulingGate resourceClaims:[]PodResourceClaim resources:*ResourceRequirements={}
    hostnameOverride:*string`,
  PodSecurityContext: `
    seLinuxOptions:*SELinuxOptions windowsOptions:*WindowsSecurityContextOptions runAsUser:*int64
    runAsGroup:*int64 runAsNonRoot:*bool supplementalGroups:[]int64 supplementalGroupsPolicy:*string
    fsGroup:*int64 sysctls:[]Sysctl fsGroupChangePolicy:*string seccompProfile:*SeccompProfile
    appArmorProfile:*AppArmorProfile seLinuxChangePolicy:*string`,
  SELinuxOptions: 'user role type level',
  WindowsSecurityContextOptions: `
    gmsaCredentialSpecName:*string gmsaCredentialSpec:*string runAsUserName:*string hostProcess:*bool`,
  Sysctl: 'name! value!',
  SeccompProfile: 'type! localhostProfile:*string',
  AppArmorProfile: 'type! localhostProfile:*string',
  LocalObjectReference: 'name',
  Affinity: 'nodeAffinity:*NodeAffinity={} podAffinity:*PodAffinity={} podAntiAffinity:*PodAntiAffinity={}',
  NodeAffinity: `
    requiredDuringSchedulingIgnoredDuringExecution:*NodeSelector
    preferredDuringSchedulingIgnoredDuringExecution:[]PreferredSchedulingTerm`,
  NodeSelector: 'nodeSelectorTerms!:[]NodeSelectorTerm',
  NodeSelectorTerm: 'matchExpressions:[]NodeSelectorRequirement matchFields:[]NodeSelectorRequirement',
  NodeSelectorRequirement: 'key! operator! values:[]string',
  PreferredSchedulingTerm: 'weight!:int32 preference!:NodeSelectorTerm',
  PodAffinity: `
    requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm
    preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm`,
  PodAffinityTerm: `
    labelSelector:*LabelSelector namespaces:[]string topologyKey! namespaceSelector:*LabelSelector
    matchLabelKeys:[]string mismatchLabelKeys:[]string`,
  WeightedPodAffinityTerm: 'weight!:int32 podAffinityTerm!:PodAffinityTerm',
  PodAntiAffinity: `
    requiredDuringSchedulingIgnoredDuringExecution:[]PodAffinityTerm
    preferredDuringSchedulingIgnoredDuringExecution:[]WeightedPodAffinityTerm`,
  Toleration: 'key operator value effect tolerationSeconds:*int64',
  HostAlias: 'ip! hostnames:[]string',
  PodDNSConfig: 'nameservers:[]string searches:[]string options:[]PodDNSConfigOption',
  PodDNSConfigOption: 'name value:*string',
  PodReadinessGate: 'conditionType!',
  TopologySpreadConstraint: `
    maxSkew!:int32 topologyKey! whenUnsatisfiable! labelSelector:*LabelSelector minDomains:*int32
    nodeAffinityPolicy:*string nodeTaintsPolicy:*string matchLabelKeys:[]string`,
  PodOS: 'name!',
  PodSchedulingGate: 'name!',
  PodResourceClaim: 'name! resourceClaimName:*string resourceClaimTemplateName:*string',
  ResourceRequirements: 'limits:{}Quantity requests:{}Quantity claims:[]ResourceClaim',
  ResourceClaim: 'name! request',
};

const CONTAINERS = {
  Container: CONTAINER,
  EphemeralContainer: `${CONTAINER} targetContainerName`,
  ContainerPort: 'name hostPort:int32 containerPort!:int32 protocol=TCP hostIP',
  EnvFromSource: 'prefix configMapRef:*ConfigMapEnvSource secretRef:*SecretEnvSource',
  ConfigMapEnvSource: 'name optional:*bool',
  SecretEnvSource: 'name optional:*bool',
  EnvVar: 'name! value valueFrom:*EnvVarSource',
  EnvVarSource: `
    fieldRef:*ObjectFieldSelector resourceFieldRef:*ResourceFieldSelector
    configMapKeyRef:*ConfigMapKeySelector secretKeyRef:*SecretKeySelector fileKeyRef:*FileKeySelector`,
  ObjectFieldSelector: 'apiVersion=v1 fieldPath!',
  ResourceFieldSelector: 'containerName resource! divisor:Quantity',
  ConfigMapKeySelector: 'name key! optional:*bool',
  SecretKeySelector: 'name key! optional:*bool',
  FileKeySelector: 'volumeName! path! key! optional:*bool=false',
  ContainerResizePolicy: 'resourceName! restartPolicy!',
  ContainerRestartRule: 'action exitCodes:*ContainerRestartRuleOnExitCodes',
  ContainerRestartRuleOnExitCodes: 'operator values:[]int32',
  VolumeMount: `
    name! readOnly:bool recursiveReadOnly:*string mountPath! subPath mountPropagation:*string subPathExpr`,
  VolumeDevice: 'name! devicePath!',
  Probe: `
    exec:*ExecAction httpGet:*HTTPGetAction tcpSocket:*TCPSocketAction grpc:*GRPCAction
    initialDelaySeconds:int32 timeoutSeconds:int32=1 periodSeconds:int32=10 successThreshold:int32=1
    failureThreshold:int32=3 terminationGracePeriodSeconds:*int64`,
  ExecAction: 'command:[]string',
  HTTPGetAction: 'path=/ port!:IntOrString host scheme=HTTP httpHeaders:[]HTTPHeader',
  HTTPHeader: 'name! value!',
  TCPSocketAction: 'port!:IntOrString host',
  GRPCAction: 'port!:int32 service!:*string=',
  Lifecycle: 'postStart:*LifecycleHandler preStop:*LifecycleHandler stopSignal:*string',
  LifecycleHandler: 'exec:*ExecAction httpGet:*HTTPGetAction tcpSocket:*TCPSocketAction sleep:*SleepAction',
  SleepAction: 'seconds!:int64',
  SecurityContext: `
    capabilities:*Capabilities privileged:*bool seLinuxOptions:*SELinuxOptions
    windowsOptions:*WindowsSecurityContextOptions runAsUser:*int64 runAsGroup:*int64 runAsNonRoot:*bool
    readOnlyRootFilesystem:*bool allowPrivilegeEscalation:*bool procMount:*string
    seccompProfile:*SeccompProfile appArmorProfile:*AppArmorProfile`,
  Capabilities: 'add:[]string drop:[]string',
};

const VOLUMES = {
  Volume: `
    name! hostPath:*HostPathVolume emptyDir:*EmptyDirVolume={} gcePersistentDisk:*GCEPersistentDiskVolume
    awsElasticBlockStore:*AWSElasticBlockStoreVolume gitRepo:*GitRepoVolume secret:*SecretVolume
    nfs:*NFSVolume iscsi:*ISCSIVolume glusterfs:*GlusterfsVolume
    persistentVolumeClaim:*PersistentVolumeClaimVolume rbd:*RBDVolume flexVolume:*FlexVolume
    cinder:*CinderVolume cephfs:*CephFSVolume flocker:*FlockerVolume downwardAPI:*DownwardAPIVolume
    fc:*FCVolume azureFile:*AzureFileVolume configMap:*ConfigMapVolume
    vsphereVolume:*VsphereVirtualDiskVolume quobyte:*QuobyteVolume azureDisk:*AzureDiskVolume
    photonPersistentDisk:*PhotonPersistentDiskVolume projected:*ProjectedVolume
    portworxVolume:*PortworxVolume scaleIO:*ScaleIOVolume storageos:*StorageOSVolume csi:*CSIVolume
    ephemeral:*EphemeralVolume image:*ImageVolume`,
  HostPathVolume: 'path! type:*string=',
  EmptyDirVolume: 'medium sizeLimit:*Quantity',
  GCEPersistentDiskVolume: 'pdName! fsType partition:int32 readOnly:bool',
  AWSElasticBlockStoreVolume: 'volumeID! fsType partition:int32 readOnly:bool',
  GitRepoVolume: 'repository! revision directory',
  SecretVolume: 'secretName items:[]KeyToPath defaultMode:*int32=420 optional:*bool',
  KeyToPath: 'key! path! mode:*int32',
  NFSVolume: 'server! path! readOnly:bool',
  ISCSIVolume: `
    targetPortal! iqn! lun!:int32 iscsiInterface=default fsType readOnly:bool portals:[]string
    chapAuthDiscovery:bool chapAuthSession:bool secretRef:*LocalObjectReference initiatorName:*string`,
  GlusterfsVolume: 'endpoints! path! readOnly:bool',
  PersistentVolumeClaimVolume: 'claimName! readOnly:bool',
  RBDVolume: `
    monitors!:[]string image! fsType pool=rbd user=admin keyring=/etc/ceph/keyring
    secretRef:*LocalObjectReference readOnly:bool`,
  FlexVolume: 'driver! fsType secretRef:*LocalObjectReference readOnly:bool options:{}string',
  CinderVolume: 'volumeID! fsType readOnly:bool secretRef:*LocalObjectReference',
  CephFSVolume: 'monitors!:[]string path user secretFile secretRef:*LocalObjectReference readOnly:bool',
  FlockerVolume: 'datasetName datasetUUID',
  DownwardAPIVolume: 'items:[]DownwardAPIVolumeFile defaultMode:*int32=420',
  DownwardAPIVolumeFile: `
    path! fieldRef:*ObjectFieldSelector resourceFieldRef:*ResourceFieldSelector mode:*int32`,
  FCVolume: 'targetWWNs:[]string lun:*int32 fsType readOnly:bool wwids:[]string',
  AzureFileVolume: 'secretName! shareName! readOnly:bool',
  ConfigMapVolume: 'name items:[]KeyToPath defaultMode:*int32=420 optional:*bool',
  VsphereVirtualDiskVolume: 'volumePath! fsType storagePolicyName storagePolicyID',
  QuobyteVolume: 'registry! volume! readOnly:bool user group tenant',
  AzureDiskVolume: `
    diskName! diskURI! cachingMode:*string=ReadWrite fsType:*string=ext4 readOnly:*bool=false
    kind:*string=Shared`,
  PhotonPersistentDiskVolume: 'pdID! fsType',
  ProjectedVolume: 'sources!:[]VolumeProjection defaultMode:*int32=420',
  VolumeProjection: `
    secret:*SecretProjection downwardAPI:*DownwardAPIProjection configMap:*ConfigMapProjection
    serviceAccountToken:*ServiceAccountTokenProjection clusterTrustBundle:*ClusterTrustBundleProjection
    podCertificate:*PodCertificateProjection`,
  SecretProjection: 'name items:[]KeyToPath optional:*bool',
  DownwardAPIProjection: 'items:[]DownwardAPIVolumeFile',
  ConfigMapProjection: 'name items:[]KeyToPath optional:*bool',
  ServiceAccountTokenProjection: 'audience expirationSeconds:*int64=3600 path!',
  ClusterTrustBundleProjection: `
    name:*string signerName:*string labelSelector:*LabelSelector optional:*bool path!`,
  PodCertificateProjection: `
    signerName keyType maxExpirationSeconds:*int32 credentialBundlePath keyPath certificateChainPath`,
  PortworxVolume: 'volumeID! fsType readOnly:bool',
  ScaleIOVolume: `
    gateway! system! secretRef!:*LocalObjectReference sslEnabled:bool protectionDomain storagePool
    storageMode=ThinProvisioned volumeName fsType=xfs readOnly:bool`,
  StorageOSVolume: 'volumeName volumeNamespace fsType readOnly:bool secretRef:*LocalObjectReference',
  CSIVolume: `
    driver! readOnly:*bool fsType:*string volumeAttributes:{}string
    nodePublishSecretRef:*LocalObjectReference`,
  EphemeralVolume: 'volumeClaimTemplate:*PersistentVolumeClaimTemplate',
  PersistentVolumeClaimTemplate: 'metadata:ObjectMeta spec!:PersistentVolumeClaimSpec',
  PersistentVolumeClaimSpec: `
    accessModes:[]string selector:*LabelSelector resources:VolumeResourceRequirements volumeName
    storageClassName:*string volumeMode:*string=Filesystem dataSource:*TypedLocalObjectReference
    dataSourceRef:*TypedObjectReference volumeAttributesClassName:*string`,
  VolumeResourceRequirements: 'limits:{}Quantity requests:{}Quantity',
  TypedLocalObjectReference: 'apiGroup!:*string kind! name!',
  TypedObjectReference: 'apiGroup!:*string kind! name! namespace:*string',
  ImageVolume: 'reference pullPolicy',
};

export const POD_LAYOUT = layoutOf({ ...METADATA, ...POD, ...CONTAINERS, ...VOLUMES });

/** Argo Rollouts up to 1.8 was built on a Kubernetes that wrote an unset creation time as null. */
export const POD_LAYOUT_1_8 = layoutOf(
  { ObjectMeta: METADATA.ObjectMeta.replace('creationTimestamp', 'creationTimestamp!') },
  POD_LAYOUT,
);
