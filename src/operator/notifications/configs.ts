import { ConfigMaps, Secrets, type Settings } from '../../api/kinds/settings.js';
import type { Kind } from '../../api/object.js';
import { Store, type Delta } from '../../engine/store.js';
import { NOTIFIERS } from '../../integrations/notifiers/index.js';
import type { KubeClient } from '../../kube/client.js';
import { listAndWatch } from '../../kube/watch.js';
import { CONFIG_MAP_NAME, parseConfig, SECRET_NAME, type Config } from '../../reconcile/notify/config.js';
import type { Log } from '../telemetry/log.js';

export interface ConfigScope {
  /** The controller's namespace. */
  readonly home: string;
  /** Whether a Rollout's own namespace may hold a configuration too. */
  readonly selfService: boolean;
  /** The only namespace whose Rollouts are run, if there is such a limit. */
  readonly namespace?: string;
}

export interface ConfigListener {
  /** Also when the lists have all come, or one has failed. */
  configsChanged(): void;
  configParsed(namespace: string, config: Config, configMap: Settings | undefined): void;
}

/** Watches the notification ConfigMap and Secret, by name, and keeps each namespace's pair parsed. */
export class Configs {
  private readonly stores: Store<Settings>[] = [];
  private readonly unlisted = new Set<Store<Settings>>();
  private readonly parsed = new Map<string, Config>();
  private readonly stopped = new AbortController();
  private failed = false;

  constructor(
    private readonly scope: ConfigScope,
    private readonly client: KubeClient,
    private readonly log: Log,
    private readonly listener: ConfigListener,
  ) {}

  start(): void {
    const { home, selfService, namespace } = this.scope;
    const namespaces = !selfService ? [home] : namespace ? [home, namespace] : [undefined];
    for (const each of new Set(namespaces)) {
      this.watch(ConfigMaps, CONFIG_MAP_NAME, each);
      this.watch(Secrets, SECRET_NAME, each);
    }
  }

  stop(): void {
    this.stopped.abort();
  }

  /** Until it is `ready`, what is missing may only be unseen. */
  get state(): 'loading' | 'failing' | 'ready' {
    if (this.stores.length > 0 && this.unlisted.size === 0) return 'ready';
    return this.failed ? 'failing' : 'loading';
  }

  /** The configurations that serve a namespace's Rollouts, the nearest first. */
  serving(namespace: string): Config[] {
    return [...new Set([namespace, this.scope.home])].flatMap(each => this.parsed.get(each) ?? []);
  }

  private watch(kind: Kind<Settings>, name: string, namespace: string | undefined): void {
    const store = new Store(kind, { namespace });
    this.stores.push(store);
    this.unlisted.add(store);
    let failing: number | undefined;
    void listAndWatch(
      this.client,
      { resource: kind.resource, namespace, fieldSelector: `metadata.name=${name}` },
      {
        listing: store.beginList.bind(store),
        page: store.addPage.bind(store),
        listed: version => {
          const changes = store.completeList(version);
          if (!this.unlisted.delete(store)) this.reload(changes);
          else
            this.reload([
              { namespace: this.scope.home },
              ...this.stores.flatMap(each => each.all().map(({ metadata }) => metadata)),
            ]);
        },
        watching: () => (failing = undefined),
        changed: (type, object) => {
          this.reload(store.event(type, object));
        },
        failed: ({ code, message: error }) => {
          if (code !== failing)
            this.log.warn('Cannot watch; will keep trying', { kind: kind.resource.kind, name, error });
          failing = code;
          if (this.state !== 'loading') return;
          this.failed = true;
          this.listener.configsChanged();
        },
      },
      this.stopped.signal,
    );
  }

  private reload(changed: readonly Pick<Delta, 'namespace'>[]): void {
    if (this.state !== 'ready' || changed.length === 0) return;
    for (const namespace of new Set(changed.map(change => change.namespace))) {
      const find = (kind: Kind<Settings>, name: string) =>
        this.stores.flatMap(store => (store.kind === kind && store.get(namespace, name)) || [])[0];
      const configMap = find(ConfigMaps, CONFIG_MAP_NAME);
      const selfService = namespace !== this.scope.home;
      const secrets = find(Secrets, SECRET_NAME)?.data ?? {};
      const config = parseConfig({ namespace, selfService, data: configMap?.data ?? {}, secrets }, NOTIFIERS);
      if (configMap || !selfService) this.parsed.set(namespace, config);
      else this.parsed.delete(namespace);
      this.listener.configParsed(namespace, config, configMap);
    }
    this.listener.configsChanged();
  }
}
