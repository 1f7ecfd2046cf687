import { setTimeout as sleep } from 'node:timers/promises';
import manifest from '../../package.json' with { type: 'json' };
import { currentNamespace, loadKubeConfig } from '../kube/kubeconfig.js';
import { serve } from './endpoint.js';
import { createLog, type LogFormat, type LogLevel } from './log.js';
import { Metrics } from './metrics.js';
import { GlidepathOperator } from './operator.js';
import { RECONCILERS } from '../reconcile/reconcilers.js';

export interface ControllerFlags {
  readonly kubeconfig?: string;
  readonly namespace?: string;
  readonly namespaced: boolean;
  readonly instanceId?: string;
  readonly loglevel: LogLevel;
  readonly logformat: LogFormat;
  readonly bindAddress?: string;
  readonly metricsPort: number;
  readonly healthzPort: number;
  readonly qps: number;
  readonly burst: number;
  readonly leaderElect?: boolean;
}

/** Within a pod's default grace period. Cutting a pass short is safe, as all state is in the cluster. */
const DRAIN_MS = 20_000;

/** Runs the controller until SIGTERM or SIGINT. */
export async function runController(flags: ControllerFlags): Promise<void> {
  const signalled = new Promise<string>(resolve => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const { version } = manifest;
  const { instanceId, qps, burst, bindAddress: host } = flags;
  const log = createLog(flags.loglevel, flags.logformat);
  const kubeConfig = loadKubeConfig(flags.kubeconfig);
  const namespace = flags.namespaced ? flags.namespace || currentNamespace(kubeConfig) : undefined;
  const metrics = new Metrics(version);
  const { registry } = metrics;

  const healthz = await serve(
    { host, port: flags.healthzPort, path: '/healthz', contentType: 'text/plain' },
    () => Promise.resolve('ok\n'),
  );
  const scrape = await serve(
    { host, port: flags.metricsPort, path: '/metrics', contentType: registry.contentType },
    () => registry.metrics(),
  );
  const operator = GlidepathOperator.create({
    kubeConfig,
    reconcilers: RECONCILERS,
    userAgent: `glidepath/${version}`,
    namespace,
    instanceId,
    qps,
    burst,
    metrics,
    log,
  });
  await operator.start();

  const server = kubeConfig.getCurrentCluster()?.server;
  const ports = { healthzPort: healthz.port, metricsPort: scrape.port };
  log.info('Controller started', { version, server, namespace, instanceId, ...ports });
  if (flags.leaderElect === undefined) log.warn('Running without leader election: run only one replica');
  if (flags.namespace && !flags.namespaced)
    log.warn('Watching all namespaces: --namespace needs --namespaced');

  log.info('Stopping', { signal: await signalled });
  await Promise.race([operator.drain(), sleep(DRAIN_MS, undefined, { ref: false })]);
  healthz.close();
  scrape.close();
}
