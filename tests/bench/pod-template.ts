export const VERSION_LABEL = 'app.kubernetes.io/version';

const field = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
const secret = (name: string, from: string, key: string) => ({
  name,
  valueFrom: { secretKeyRef: { name: from, key } },
});
const plain = (values: Record<string, string>) =>
  Object.entries(values).map(([name, value]) => ({ name, value }));
const probe = (path: string, port: string, failureThreshold: number) => ({
  httpGet: { path, port },
  periodSeconds: 10,
  timeoutSeconds: 3,
  failureThreshold,
});

const HARDENED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};

const imageOf = (name: string, version: number) => `registry.example.com/shop/${name}:1.${version}.0`;

const app = (name: string, version: number) => ({
  name: 'app',
  image: imageOf(name, version),
  args: ['serve', `--config=/etc/${name}/config.yaml`, '--listen=:8080', '--admin-listen=:9090'],
  ports: [
    { name: 'http', containerPort: 8080 },
    { name: 'admin', containerPort: 9090 },
  ],
  env: [
    field('POD_NAME', 'metadata.name'),
    field('POD_NAMESPACE', 'metadata.namespace'),
    field('POD_IP', 'status.podIP'),
    field('NODE_NAME', 'spec.nodeName'),
    secret('DATABASE_USER', `${name}-database`, 'username'),
    secret('DATABASE_PASSWORD', `${name}-database`, 'password'),
    secret('SESSION_SIGNING_KEY', `${name}-keys`, 'session'),
    secret('PAYMENTS_API_TOKEN', `${name}-keys`, 'payments'),
    ...plain({
      DATABASE_URL: `postgres://${name}-primary.databases.svc.cluster.local:5432/${name}?sslmode=verify-full`,
      DATABASE_POOL_SIZE: '20',
      CACHE_URL: `redis://${name}-cache.caches.svc.cluster.local:6379/0`,
      KAFKA_BROKERS: 'kafka-0.kafka.messaging.svc:9093,kafka-1.kafka.messaging.svc:9093',
      KAFKA_CONSUMER_GROUP: `shop.${name}.production`,
      OTEL_SERVICE_NAME: name,
      OTEL_EXPORTER_OTLP_ENDPOINT: 'http://collector.observability.svc.cluster.local:4317',
      OTEL_RESOURCE_ATTRIBUTES: `service.namespace=shop,service.name=${name},deployment.environment=production`,
      JAVA_TOOL_OPTIONS: '-XX:MaxRAMPercentage=70 -XX:+UseG1GC -XX:+ExitOnOutOfMemoryError',
      FEATURE_FLAGS_URL: `https://flags.example.com/api/projects/shop/services/${name}`,
      OIDC_ISSUER_URL: 'https://login.example.com/realms/shop',
      OIDC_AUDIENCE: `https://api.example.com/${name}`,
      OBJECT_STORE_BUCKET: `shop-production-${name}-attachments`,
      INVENTORY_URL: 'http://inventory.shop.svc.cluster.local:8080/v2',
      PRICING_URL: 'http://pricing.shop.svc.cluster.local:8080/v1',
      CORS_ALLOWED_ORIGINS: 'https://shop.example.com,https://admin.shop.example.com',
      HTTP_CLIENT_TIMEOUT: '5s',
      LOG_LEVEL: 'info',
      LOG_FORMAT: 'json',
      SHUTDOWN_TIMEOUT: '25s',
    }),
  ],
  envFrom: [{ configMapRef: { name: `${name}-environment` } }],
  resources: { requests: { cpu: '250m', memory: '512Mi' }, limits: { memory: '1Gi' } },
  startupProbe: probe('/health/started', 'admin', 30),
  readinessProbe: probe('/health/ready', 'admin', 3),
  livenessProbe: probe('/health/live', 'admin', 6),
  securityContext: HARDENED,
  volumeMounts: [
    { name: 'config', mountPath: `/etc/${name}`, readOnly: true },
    { name: 'tls', mountPath: '/etc/tls', readOnly: true },
    { name: 'logs', mountPath: '/var/log/app' },
    { name: 'tmp', mountPath: '/tmp' },
  ],
});

const sidecar = (name: string) => ({
  name: 'log-shipper',
  image: 'registry.example.com/platform/log-shipper:3.2.1',
  args: ['--input=/var/log/app/*.log', `--tag=shop.${name}`],
  env: [field('POD_NAME', 'metadata.name'), secret('INGEST_TOKEN', `${name}-keys`, 'logs')],
  resources: { requests: { cpu: '20m', memory: '32Mi' }, limits: { memory: '64Mi' } },
  securityContext: HARDENED,
  volumeMounts: [{ name: 'logs', mountPath: '/var/log/app', readOnly: true }],
});

/** A production service with a sidecar: 5 KB of JSON, and different for each name. */
export function podTemplate(name: string, version: number) {
  const labelSelector = { matchLabels: { app: name } };
  return {
    metadata: {
      labels: { app: name, 'app.kubernetes.io/part-of': 'shop', [VERSION_LABEL]: String(version) },
      annotations: { 'prometheus.io/scrape': 'true', 'prometheus.io/port': '9090' },
    },
    spec: {
      containers: [app(name, version), sidecar(name)],
      volumes: [
        { name: 'config', configMap: { name: `${name}-config` } },
        { name: 'tls', secret: { secretName: `${name}-tls` } },
        { name: 'logs', emptyDir: {} },
        { name: 'tmp', emptyDir: { medium: 'Memory' } },
      ],
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: 'RuntimeDefault' } },
      affinity: {
        podAntiAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 100, podAffinityTerm: { labelSelector, topologyKey: 'kubernetes.io/hostname' } },
          ],
        },
      },
      topologySpreadConstraints: [
        {
          maxSkew: 1,
          topologyKey: 'topology.kubernetes.io/zone',
          whenUnsatisfiable: 'ScheduleAnyway',
          labelSelector,
        },
      ],
      tolerations: [{ key: 'example.com/pool', operator: 'Equal', value: 'services', effect: 'NoSchedule' }],
    },
  };
}
