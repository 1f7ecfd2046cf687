import type { Metric } from '../../api/schema/analysis.js';
import { cloudWatch } from './cloudwatch.js';
import { compare } from './compare.js';
import { datadog } from './datadog.js';
import { graphite } from './graphite.js';
import { influxdb } from './influxdb.js';
import { kayenta } from './kayenta.js';
import { newRelic } from './new-relic.js';
import { prometheus } from './prometheus.js';
import type { Provider } from './provider.js';
import { skyWalking } from './skywalking.js';
import { wavefront } from './wavefront.js';
import { web } from './web.js';

/** Every provider that calls a server. Jobs are in the AnalysisRun reconciler. */
export const PROVIDERS: readonly Provider[] = [
  prometheus,
  web,
  datadog,
  newRelic,
  cloudWatch,
  graphite,
  influxdb,
  wavefront,
  skyWalking,
  kayenta,
  compare,
];

export const providerOf = (metric: Metric): Provider | undefined =>
  PROVIDERS.find(({ field, takes }) => takes?.(metric) ?? metric.provider[field]);
