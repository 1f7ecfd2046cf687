import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const port = { type: 'integer', minimum: 1, maximum: 65535 };
const count = { type: 'integer', minimum: 0 };
const onOffOrAutomatic = { type: ['boolean', 'null'] };
const podsOrPercent = { type: ['integer', 'string', 'null'], minimum: 0, pattern: '^(\\d+%?)?$' };
const logLevel = { enum: ['trace', 'debug', 'info', 'warn', 'warning', 'error', 'fatal', 'panic'] };
const logFormat = { enum: ['text', 'json', ''] };
/** Passed to Kubernetes as it is, so it may hold more keys than its default does. */
const verbatim = { type: ['object', 'null'] };
/** A list, its text, or a map of the ConfigMap's keys to either. */
const plugins = { type: ['array', 'string', 'object', 'null'] };

/** What a default value does not tell. */
const RULES: Readonly<Record<string, object>> = {
  podSecurityContext: verbatim,
  containerSecurityContext: verbatim,
  'selectorPolicy.enabled': onOffOrAutomatic,
  'standardStatus.enabled': onOffOrAutomatic,
  'versionedConfig.protectCopies': onOffOrAutomatic,
  'statefulSets.protectPartition': onOffOrAutomatic,
  'global.revisionHistoryLimit': count,
  'controller.replicas': count,
  'controller.image.repository': { type: 'string', minLength: 1 },
  'controller.image.tag': { type: ['string', 'integer', 'null'] },
  'controller.image.pullPolicy': { enum: ['Always', 'IfNotPresent', 'Never'] },
  'controller.logging.level': logLevel,
  'controller.logging.format': logFormat,
  'controller.containerPorts.metrics': port,
  'controller.containerPorts.healthz': port,
  'controller.trafficRouterPlugins': plugins,
  'controller.metricProviderPlugins': plugins,
  'controller.stepPlugins': plugins,
  'controller.resources': verbatim,
  'controller.livenessProbe': verbatim,
  'controller.readinessProbe': verbatim,
  'controller.terminationGracePeriodSeconds': count,
  'controller.pdb.minAvailable': podsOrPercent,
  'controller.pdb.maxUnavailable': podsOrPercent,
  'controller.metrics.service.port': port,
  'controller.metrics.grafanaDashboard.labels': verbatim,
  'dashboard.replicas': count,
  'dashboard.tokenSignIn': onOffOrAutomatic,
  'dashboard.logging.level': logLevel,
  'dashboard.logging.format': logFormat,
  'dashboard.resources': verbatim,
  'dashboard.pdb.minAvailable': podsOrPercent,
  'dashboard.pdb.maxUnavailable': podsOrPercent,
  'dashboard.service.type': { enum: ['ClusterIP', 'NodePort', 'LoadBalancer'] },
  'dashboard.service.port': port,
  'dashboard.service.targetPort': port,
  'dashboard.service.nodePort': { type: ['integer', 'string', 'null'], pattern: '^\\d*$' },
  'providerRBAC.providers.contour': onOffOrAutomatic,
  'providerRBAC.providers.glooPlatform': onOffOrAutomatic,
};

function schemaOf(value: unknown, path: readonly string[]): object {
  const rule = RULES[path.join('.')];
  if (rule) return rule;
  if (Array.isArray(value)) return { type: ['array', 'null'] };
  if (typeof value === 'string') return { type: ['string', 'null'] };
  if (typeof value !== 'object' || value === null) return { type: typeof value };
  const fields = Object.entries(value).map(([key, field]) => [key, schemaOf(field, [...path, key])] as const);
  return fields.length > 0 ? { type: 'object', properties: Object.fromEntries(fields) } : verbatim;
}

/** The chart's values schema, from its values.yaml. It allows unknown keys, which the chart names instead. */
export function chartSchema(): string {
  const values = parse(readFileSync('charts/glidepath/values.yaml', 'utf8')) as { dashboard: unknown };
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    description: 'Written by `npm run generate` from values.yaml. Do not edit.',
    ...schemaOf(values, []),
    // For the templates, as `helm upgrade --reuse-values` gives them none of a newer chart's defaults.
    default: { dashboard: values.dashboard },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}
