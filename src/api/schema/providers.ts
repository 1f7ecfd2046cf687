import {
  flag,
  integerOrText,
  list,
  longInteger,
  object,
  oneOf,
  openObject,
  required,
  text,
  textMap,
  texts,
  withSchema,
  type TypeOf,
} from './codec.js';
import { templateMetadata } from './pod.js';

const address = text('The URL of the server.');
const query = text('The query to run.');
const profile = text('The Secret that holds the address and credentials.');
const insecure = flag("Skips the check of the server's TLS certificate.");
const timeout = longInteger('How many seconds to wait for a reply.');

const headers = list(
  object('An HTTP header.', { key: required(text('Its name.')), value: required(text('Its value.')) }),
  'Headers to send with each request.',
);

const authentication = object('How to sign in to the server.', {
  basicAuth: object('HTTP basic authentication.', {
    username: text('The user name.'),
    password: text('The password.'),
  }),
  oauth2: object('The OAuth 2 client-credentials flow.', {
    tokenUrl: text('Where to ask for a token.'),
    clientId: text('The client ID.'),
    clientSecret: text('The client secret.'),
    scopes: texts('The scopes to ask for.'),
  }),
  sigv4: object('AWS Signature Version 4.', {
    region: text('The AWS region.'),
    profile: text('The AWS profile to sign with.'),
    roleArn: text('A role to assume.'),
  }),
});

/** How to reach a Prometheus, whatever is asked of it. */
export const prometheusServer = { address, authentication, headers, insecure, timeout };

const prometheus = object('Measures with a PromQL query.', {
  address,
  query,
  rangeQuery: object('Runs the query over a span of time.', {
    start: text('An expression for the start of the span.'),
    end: text('An expression for the end of the span.'),
    step: text('The time between points, such as 1m.'),
  }),
  authentication,
  headers,
  insecure,
  timeout,
});

const web = object('Measures with an HTTP request.', {
  url: required(text('The URL to call.')),
  method: text('GET, POST or PUT. GET if unset.'),
  body: text('The request body, as text.'),
  jsonBody: openObject('The request body, as JSON.'),
  jsonPath: text('Picks the result out of a JSON reply.'),
  authentication,
  headers,
  insecure,
  timeoutSeconds: timeout,
});

const job = object('Measures by running a Job, which passes if it completes.', {
  metadata: templateMetadata('The metadata of the Job.'),
  spec: required(openObject('A Job spec. See `kubectl explain job.spec`.')),
});

const datadog = object('Measures with a Datadog query.', {
  apiVersion: withSchema(oneOf(['v1', 'v2'], 'The version of the Datadog API.'), { default: 'v1' }),
  interval: withSchema(text('How far back the query looks.'), { default: '5m' }),
  requestTimeout: text('How long to wait for a reply. 10s if unset.'),
  query,
  queries: textMap('Named queries for the formula (v2).'),
  formula: text('Combines the named queries (v2).'),
  aggregator: oneOf(
    ['avg', 'min', 'max', 'sum', 'last', 'percentile', 'mean', 'l2norm', 'area'],
    'Reduces a series to one value (v2).',
  ),
  secretRef: object('The Secret that holds the address and keys.', {
    name: text('Its name.'),
    namespaced: flag("Looks in the AnalysisRun's namespace rather than the controller's."),
  }),
});

const period = integerOrText('The seconds that each point covers.');

const CloudWatchQuery = object('A metric, or an expression over metrics.', {
  id: text('The name by which expressions refer to this query.'),
  expression: text('A metric math expression.'),
  label: text('A label for the result.'),
  period,
  returnData: flag('Whether the result includes this query.'),
  metricStat: object('A statistic of one metric.', {
    metric: object('The metric.', {
      namespace: text('Its CloudWatch namespace.'),
      metricName: text('Its name.'),
      dimensions: list(
        object('A dimension.', { name: text('Its name.'), value: text('Its value.') }),
        'Its dimensions.',
      ),
    }),
    period,
    stat: text('The statistic, such as Average or p99.'),
    unit: text('The unit of the metric.'),
  }),
});

const cloudWatch = object('Measures with Amazon CloudWatch.', {
  interval: text('How far back the queries look.'),
  metricDataQueries: required(list(CloudWatchQuery, 'The queries to run.')),
});

const kayentaScope = (side: string) =>
  required(
    object(`Where the ${side} metrics come from.`, {
      scope: required(text('The value that picks out the metrics.')),
      region: required(text('The region of the metrics.')),
      step: required(longInteger('The seconds between points.')),
      start: text('The start of the span to compare.'),
      end: text('The end of the span to compare.'),
    }),
  );

const kayenta = object('Has Kayenta judge the canary against a baseline.', {
  address: required(address),
  application: required(text('The application in Kayenta.')),
  canaryConfigName: required(text('The canary configuration to judge by.')),
  configurationAccountName: required(text('The account that holds the configuration.')),
  metricsAccountName: required(text('The account that supplies the metrics.')),
  storageAccountName: required(text('The account that stores the results.')),
  lookback: flag("Compares everything since the run began, not just the metric's last interval."),
  threshold: required(
    object('The scores that decide the result.', {
      pass: required(longInteger('The lowest score that passes.')),
      marginal: required(longInteger('The lowest score that does not fail.')),
    }),
  ),
  scopes: required(
    list(
      object('One comparison.', {
        name: required(text('Its name in the canary configuration.')),
        controlScope: kayentaScope('baseline'),
        experimentScope: kayentaScope('canary'),
      }),
      'What to compare.',
    ),
  ),
});

export const MetricProvider = object('Where measurements come from. Set one field.', {
  prometheus,
  web,
  job,
  datadog,
  cloudWatch,
  kayenta,
  graphite: object('Measures with a Graphite query.', { address, query }),
  influxdb: object('Measures with an InfluxDB Flux query.', { profile, query }),
  newRelic: object('Measures with a New Relic NRQL query.', { profile, query: required(query), timeout }),
  skywalking: object('Measures with an Apache SkyWalking query.', {
    address,
    query,
    interval: text('How far back the query looks.'),
  }),
  wavefront: object('Measures with a Wavefront query.', { address, query }),
  plugin: openObject("The settings of a metric plugin, under the plugin's name."),
});
export type MetricProvider = TypeOf<typeof MetricProvider>;
