import * as E from 'fp-ts/lib/Either.js';
import { Experiments } from '../../api/kinds/experiment.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { workloadKind } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { Kind, KubeObject, Labels, Resource, Target } from '../../api/object.js';
import { describeProblem, within, type Problem } from '../../api/problem.js';
import { DEPLOYMENTS, EXPERIMENTS, HPAS, ROLLOUTS, SECRETS, SERVICES } from '../../api/resources.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import { labelsFor } from '../../api/selector.js';
import type { View } from '../../dsl/reconciler.js';
import { secretNamesIn } from '../../reconcile/analysis/arguments.js';
import { observeTemplates, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { validate } from '../../reconcile/experiment/world/validate.js';
import { namedServices, observe } from '../../reconcile/rollout/world/observe.js';
import { worldOf } from '../../reconcile/rollout/world/world.js';
import type { ApiServer } from '../api-server.js';
import { isOf, type Document } from '../documents.js';
import { copy, merge, valueAt, type Json } from '../json.js';
import { impliedNamespace, selectedStandIn, standInFor } from './stand-ins.js';

/** The controller would refuse this document. */
export class Refused extends Error {
  constructor(
    readonly document: Document,
    readonly problems: readonly Problem[],
  ) {
    super(problems.map(describeProblem).join('\n'));
  }
}

/** A document as it was first written: what `kubectl get -o yaml` adds would tell of another history. */
function asNew({ object }: Document): Json {
  const { status, ...body } = copy(object);
  const { labels, annotations = {} } = (body.metadata ?? {}) as { labels?: Labels; annotations?: Labels };
  const own = Object.entries(annotations).filter(([key]) => !/(^|\.)argoproj\.io\//.test(key));
  const fresh = { ...body, metadata: { labels, annotations: Object.fromEntries(own) } };
  if (body.kind === SERVICES.kind) return merge(fresh, { spec: { selector: { [POD_HASH_LABEL]: null } } });
  // The API server's default, which the rules count on.
  const lacksSize = body.kind === DEPLOYMENTS.kind && valueAt(body, ['spec', 'replicas']) === undefined;
  return lacksSize ? merge(fresh, { spec: { replicas: 1 } }) : fresh;
}

/**
 * Fills an in-memory cluster with what one Rollout or Experiment needs. The controller's own `observe` says
 * what that is: each object that it looks up is taken from the file, or else made up.
 */
export class Stage implements View {
  readonly standIns: Target[] = [];
  readonly target: Target;
  private readonly used = new Set<Document>();
  private spec: RolloutSpec = {};

  constructor(
    private readonly server: ApiServer,
    private readonly subject: Document,
    private readonly documents: readonly Document[],
  ) {
    const resource = isOf(subject, ROLLOUTS) ? ROLLOUTS : EXPERIMENTS;
    const namespace = subject.namespace ?? impliedNamespace(subject, documents) ?? 'default';
    this.target = { resource, namespace, name: subject.name || 'unnamed' };
  }

  /** Returns the object that holds the pod template, for a Rollout. Throws `Refused`. */
  set(now: number): Target | undefined {
    const { namespace, resource } = this.target;
    this.server.create(this.target, asNew(this.subject));
    const experiment = resource === EXPERIMENTS && this.decoded(Experiments, this.target, this.subject);
    if (experiment) {
      this.check(validate(experiment));
      this.addSecrets(observeTemplates(this, namespace, experiment.spec.analyses ?? []));
      return undefined;
    }
    const rollout = this.decoded(Rollouts, this.target, this.subject);
    if (rollout.unreadableSpec) this.check(within('spec', [rollout.unreadableSpec]));
    this.spec = rollout.spec;
    const observed = observe(this, this.target, { replies: {}, failures: {} });
    this.check(worldOf(observed, rollout, now).problems);
    this.addSecrets(observed.templates);
    const { kind, name = '' } = rollout.spec.workloadRef ?? {};
    const holder = workloadKind(kind);
    return holder ? { resource: holder.resource, namespace, name } : this.target;
  }

  get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string): T | undefined {
    const target = { resource: kind.resource, namespace, name };
    const document = this.given(kind.resource, namespace).findLast(other => other.name === name);
    if (document) this.used.add(document);
    if (!this.server.get(target) && name) {
      if (document) this.server.create(target, asNew(document));
      else this.standIn(target, standInFor(target, this.spec, this.podLabels(), this.target.namespace));
    }
    return this.server.get(target) && this.decoded(kind, target, document ?? this.subject);
  }

  /** Only HPAs and labelled routes are found by index. The other indexes hold what the controller makes. */
  indexed<T extends KubeObject>(kind: Kind<T>, index: string): readonly T[] {
    const { resource } = kind;
    const [namespace = '', child] = index.split('/');
    if (resource !== HPAS && (child !== undefined || resource === ROLLOUTS)) return [];
    const names = this.given(resource, namespace).flatMap(({ name }) => name || []);
    const target = { resource, namespace, name: 'stand-in' };
    if (names.length === 0 && this.standIn(target, selectedStandIn(target, this.spec, this.target.namespace)))
      names.push(target.name);
    return names
      .flatMap(name => this.get(kind, namespace, name) ?? [])
      .filter(object => kind.indexes?.(object).includes(index));
  }

  availability(): 'ready' {
    return 'ready';
  }

  /** A stand-in would hide a misspelt name, kind or namespace. */
  get nearMisses(): string[] {
    const plain = (text: string) => text.normalize('NFKC').toLowerCase().replace(/\W/g, '');
    return this.standIns
      .filter(({ resource }) => resource !== SECRETS)
      .flatMap(({ resource: { kind }, name }) => {
        const unused = this.documents.filter(
          other => !this.used.has(other) && plain(other.kind) === plain(kind),
        );
        const near = unused.find(other => other.name === name) ?? unused[0];
        return near
          ? `the file lacks ${kind} "${name}", but has an unused ${near.kind} "${near.name}" (${near.apiVersion})`
          : [];
      });
  }

  /** One that names the Rollout, but as another kind, would be passed over in silence. */
  get idleHpas(): string[] {
    const { resource, namespace, name } = this.target;
    return this.given(HPAS, namespace).flatMap(hpa => {
      const aim = (field: string) => valueAt(hpa.object, ['spec', 'scaleTargetRef', field]);
      return resource === ROLLOUTS && aim('name') === name && aim('kind') !== ROLLOUTS.kind
        ? `HPA "${hpa.name}" does not scale it: spec.scaleTargetRef.kind is not ${ROLLOUTS.kind}`
        : [];
    });
  }

  private given(resource: Resource, namespace: string): Document[] {
    const isUnknown = namespace === this.target.namespace && !this.subject.namespace;
    return this.documents.filter(
      document =>
        isOf(document, resource) &&
        (resource.clusterScoped === true ||
          isUnknown ||
          (document.namespace ?? this.target.namespace) === namespace),
    );
  }

  private standIn(target: Target, body: Json | undefined): boolean {
    if (!body) return false;
    this.server.create(target, body);
    this.standIns.push(target);
    return true;
  }

  /** What the selector and the file's Services expect of the pods. */
  private podLabels(): Labels {
    const { template, selector, workloadRef } = this.spec;
    if (template) return template.metadata?.labels ?? {};
    const workload = this.documents.find(
      ({ kind, name }) => kind === workloadRef?.kind && name === workloadRef.name,
    );
    if (workload) return {};
    const named = namedServices(this.spec).map(({ name }) => name);
    const selected = this.given(SERVICES, this.target.namespace)
      .filter(({ name }) => named.includes(name))
      .flatMap(service => Object.entries((valueAt(asNew(service), ['spec', 'selector']) ?? {}) as Labels));
    return { app: this.target.name, ...Object.fromEntries(selected), ...labelsFor(selector ?? {}) };
  }

  /** A Job's arguments are read before it is made. The file's own Secrets are never looked at. */
  private addSecrets(templates: ObservedTemplates): void {
    const args = Object.values(templates).flatMap(({ template }) => template?.spec.args ?? []);
    const keys = args.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef?.key ?? []);
    const data = Object.fromEntries(keys.map(key => [key, Buffer.from('stand-in').toString('base64')]));
    for (const name of secretNamesIn(args))
      this.standIn({ ...this.target, resource: SECRETS, name }, { data });
  }

  private decoded<T extends KubeObject>(kind: Kind<T>, target: Target, document: Document): T {
    const result = kind.decode(this.server.get(target));
    if (E.isRight(result)) return result.right;
    throw new Refused(document, [result.left]);
  }

  private check(problems: readonly Problem[]): void {
    if (problems.length > 0) throw new Refused(this.subject, problems);
  }
}
