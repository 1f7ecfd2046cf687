import library from '@dot-i/k8s-operator';
import { KubeConfig } from '@kubernetes/client-node';
import { INSTANCE_ID_LABEL } from '../api/names.js';
import { resourceId, type Kind, type KubeObject } from '../api/object.js';
import type { Scope } from '../engine/store.js';
import { ALWAYS_OPEN, type Gate } from '../kube/gate.js';
import { RateLimiter } from '../kube/limiter.js';
import type { AnyReconciler } from '../reconcile/reconcilers.js';
import { Cache } from './controller/cache.js';
import { Controller, type Services } from './controller/controller.js';
import { measurer, type MeasuringSettings } from './controller/measuring.js';
import { timeUpdates } from './durations.js';
import { renderGauges } from './gauges/index.js';
import { Notifications, type NotificationSettings } from './notifications/notifications.js';
import { MeshClient } from './primary-cluster.js';
import { EventRecorder } from './telemetry/events.js';
import type { Log } from './telemetry/log.js';
import type { Metrics } from './telemetry/metrics.js';

export interface OperatorSettings {
  readonly kubeConfig: KubeConfig;
  /** The controller's namespace. */
  readonly home: string;
  readonly reconcilers: readonly AnyReconciler[];
  /** Watches cover only this namespace. */
  readonly namespace?: string;
  readonly instanceId?: string;
  /** With a gate, the operator only keeps its cache warm until `lead` is called. */
  readonly gate?: Gate;
  /** Needed by a reconciler that takes measurements. */
  readonly measuring?: MeasuringSettings;
  readonly notifications?: NotificationSettings;
  readonly qps: number;
  readonly burst: number;
  readonly userAgent: string;
  readonly metrics: Metrics;
  readonly log: Log;
}

// The library is CommonJS, and loaders differ on whether they unwrap its default export.
const Operator = 'default' in library ? library.default : library;

/** Declares the watches, and runs a controller for each reconciler. */
export class GlidepathOperator extends Operator {
  private readonly services: Services;
  private readonly controllers: readonly Controller[];
  private readonly notifications?: Notifications;
  private stopping?: Promise<void>;

  /** The base constructor loads the default kubeconfig, and throws on a broken one, so it is handed ours. */
  static create(settings: OperatorSettings): GlidepathOperator {
    const original = Reflect.get(KubeConfig.prototype, 'loadFromDefault');
    KubeConfig.prototype.loadFromDefault = function (this: KubeConfig) {
      this.loadFromOptions(settings.kubeConfig);
    };
    try {
      return new GlidepathOperator(settings);
    } finally {
      KubeConfig.prototype.loadFromDefault = original;
    }
  }

  private constructor(private readonly settings: OperatorSettings) {
    super(settings.log);
    const { metrics, log, userAgent, gate = ALWAYS_OPEN } = settings;
    const options = {
      limiter: new RateLimiter(settings.qps, settings.burst),
      gate,
      userAgent,
      onReply: metrics.requested.bind(metrics),
    };
    const client = new MeshClient(this.kubeConfig, options, settings.home);
    const cache = new Cache(client, log, kind => this.scopeOf(kind));
    this.services = {
      client,
      gate,
      cache,
      measurer: settings.measuring && measurer(settings.measuring, client, gate),
      recorder: new EventRecorder(client, log),
      metrics,
      log,
      beforeStatus: target => this.notifications?.beforeStatus(target),
    };
    this.notifications = settings.notifications && new Notifications(settings.notifications, this.services);
    this.controllers = settings.reconcilers.map(reconciler => new Controller(reconciler, this.services));
    if (!settings.gate) this.lead();
  }

  /** Starts the passes, on lists that hold everything the last leader wrote. */
  lead(): void {
    const { cache, metrics } = this.services;
    cache.refresh();
    this.notifications?.start();
    for (const controller of this.controllers) cache.subscribe(controller);
    cache.subscribe(timeUpdates(metrics.registry));
  }

  /** The body of /metrics. */
  async scrape(): Promise<string> {
    const { cache, gate, metrics } = this.services;
    return `${await metrics.registry.metrics()}\n${await renderGauges(cache, gate)}`;
  }

  /** The inherited `stop` exits the process with 1. */
  override stop(): void {
    void this.drain();
  }

  /** Stops, and resolves once the passes in hand are done and their events sent. */
  drain(): Promise<void> {
    this.stopping ??= Promise.all(this.controllers.map(controller => controller.stop())).then(async () => {
      await this.notifications?.stop();
      this.services.cache.stop();
      await this.services.recorder.flush();
      this.services.client.close();
    });
    return this.stopping;
  }

  protected async init(): Promise<void> {
    await this.services.client.checkCredentials();
    for (const { resource } of this.declaredKinds()) {
      const [version = '', group = ''] = resource.apiVersion.split('/').reverse();
      await this.watchResource(group, version, resource.plural);
    }
  }

  /** The inherited watch never lists, so it misses deletions, and it exits the process on any error. */
  protected override watchResource(group: string, version: string, plural: string): Promise<void> {
    const id = [group, version, plural].filter(Boolean).join('/');
    for (const kind of this.declaredKinds()) {
      if (resourceId(kind.resource) === id) this.services.cache.watch(kind);
    }
    return Promise.resolve();
  }

  private declaredKinds(): Kind<KubeObject>[] {
    return this.settings.reconcilers.flatMap(({ kind, watches }) => [kind, ...watches]);
  }

  private scopeOf({ resource }: Kind<KubeObject>): Scope {
    const { namespace, instanceId, reconcilers } = this.settings;
    const reconciled = reconcilers.some(({ kind }) => resourceId(kind.resource) === resourceId(resource));
    const ours = instanceId ? `${INSTANCE_ID_LABEL}=${instanceId}` : `!${INSTANCE_ID_LABEL}`;
    return { namespace, labelSelector: reconciled ? ours : undefined };
  }
}
