import * as E from 'fp-ts/lib/Either.js';
import type { Catalog } from '../../api/catalog.js';
import { Experiments } from '../../api/kinds/experiment.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { workloadKind } from '../../api/kinds/workload.js';
import { nearestTo, type Manifest } from '../../api/manifest.js';
import { CLAIM, CLAIMED_LABEL, POD_HASH_LABEL } from '../../api/names.js';
import type { Kind, KubeObject, Labels, Resource, Target } from '../../api/object.js';
import { describeProblem, unless, within, type Problem } from '../../api/problem.js';
import {
  DEPLOYMENTS,
  EXPERIMENTS,
  HPAS,
  REPLICA_SETS,
  ROLLOUTS,
  SECRETS,
  SERVICES,
  STATEFUL_SETS,
} from '../../api/resources.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import { labelsFor, selects } from '../../api/selector.js';
import type { View } from '../../dsl/reconciler.js';
import { secretNamesIn } from '../../reconcile/analysis/arguments.js';
import { observeTemplates, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { validate } from '../../reconcile/experiment/world/validate.js';
import { namedServices, observe } from '../../reconcile/rollout/world/observe.js';
import { worldOf } from '../../reconcile/rollout/world/world.js';
import type { ApiServer } from '../api-server.js';
import { isOf, ofResource } from '../documents.js';
import { copy, merge, valueAt, type Json } from '../json.js';
import { MAX_STATEFUL_REPLICAS, rolloutSizes, sizeProblems, templateSizes } from './sizes.js';
import { impliedNamespace, selectedStandIn, STAND_IN_REPLICAS, standInFor } from './stand-ins.js';

/** The controller would refuse this document, or it is too large to play. */
export class Refused extends Error {
  constructor(
    readonly document: Manifest,
    readonly problems: readonly Problem[],
  ) {
    super(problems.map(describeProblem).join('\n'));
  }
}

/** A document as it was first written: what `kubectl get -o yaml` adds would tell of another history. */
function asNew({ object }: Manifest): Json {
  const { status, ...body } = copy(object);
  const { labels, annotations = {} } = (body.metadata ?? {}) as { labels?: Labels; annotations?: Labels };
  const own = Object.entries(annotations).filter(([key]) => !/(^|\.)argoproj\.io\//.test(key));
  const fresh = { ...body, metadata: { labels, annotations: Object.fromEntries(own) } };
  if (body.kind === SERVICES.kind) return merge(fresh, { spec: { selector: { [POD_HASH_LABEL]: null } } });
  if (body.kind === STATEFUL_SETS.kind)
    return merge(fresh, { metadata: { labels: { [CLAIMED_LABEL]: null }, annotations: { [CLAIM]: null } } });
  // The API server's default, which the rules count on.
  const lacksSize = body.kind === DEPLOYMENTS.kind && valueAt(body, ['spec', 'replicas']) === undefined;
  return lacksSize ? merge(fresh, { spec: { replicas: 1 } }) : fresh;
}

const plain = (text: string) => text.normalize('NFKC').toLowerCase().replace(/\W/g, '');
const labelsOf = ({ object }: Manifest) => (valueAt(object, ['metadata', 'labels']) ?? {}) as Labels;
const aimOf = ({ object }: Manifest, field: string) =>
  String(valueAt(object, ['spec', 'scaleTargetRef', field]));

const byPlainKind = ({ kind }: Manifest) => plain(kind);
const byLabel = (document: Manifest) => Object.entries(labelsOf(document)).map(label => label.join('='));
const byAim = (hpa: Manifest) => aimOf(hpa, 'name');

/**
 * Fills an in-memory cluster with what one Rollout or Experiment needs. The controller's own `observe` says
 * what that is: each object that it looks up is taken from the file, or else made up.
 */
export class Stage implements View {
  readonly standIns: Target[] = [];
  readonly target: Target;
  /** The versioned ConfigMaps that the pods use. */
  versionedConfig: readonly string[] = [];
  /** The one that runs the pods, if one does. */
  statefulSet?: Target;
  readonly statefulNotes: string[] = [];
  private readonly used = new Set<Manifest>();
  private spec: RolloutSpec = {};

  constructor(
    private readonly server: ApiServer,
    private readonly subject: Manifest,
    private readonly documents: Catalog<Manifest>,
  ) {
    const resource = isOf(subject, ROLLOUTS) ? ROLLOUTS : EXPERIMENTS;
    const namespace = subject.namespace ?? impliedNamespace(subject, documents) ?? 'default';
    this.target = { resource, namespace, name: subject.name || 'unnamed' };
  }

  /** Returns the object that holds the pod template, for a Rollout. Throws `Refused`. */
  set(now: number, scaledTo = 0): Target | undefined {
    const { namespace, resource } = this.target;
    this.server.create(this.target, asNew(this.subject));
    const experiment = resource === EXPERIMENTS && this.decoded(Experiments, this.target, this.subject);
    if (experiment) {
      this.check([...validate(experiment), ...within('spec', templateSizes(experiment.spec.templates))]);
      this.addSecrets(observeTemplates(this, namespace, experiment.spec.analyses ?? []));
      return undefined;
    }
    const rollout = this.decoded(Rollouts, this.target, this.subject);
    if (rollout.unreadableSpec) this.check(within('spec', [rollout.unreadableSpec]));
    this.spec = rollout.spec;
    const observed = observe(this, this.target, { replies: {}, failures: {} });
    const { problems, replicas, template } = worldOf(observed, rollout, now);
    this.versionedConfig = Object.values(template?.copies ?? {});
    this.check([...problems, ...sizeProblems('spec.replicas', rollout.spec.replicas)]);
    this.addSecrets(observed.templates);
    const { kind, name = '' } = rollout.spec.workloadRef ?? {};
    const holder = workloadKind(kind)?.resource;

    if (holder === STATEFUL_SETS)
      return this.setStateful({ resource: holder, namespace, name }, replicas, scaledTo);

    for (const scaler of [observed.hpa, observed.workloadHpa]) {
      const hpa = scaler && this.given(HPAS, namespace, scaler.metadata.name);
      if (hpa && replicas >= scaler.minReplicas)
        this.check(sizeProblems('spec.minReplicas', scaler.minReplicas), hpa);
    }
    const workload = holder && this.given(holder, namespace, name);
    // A Deployment has no pods here, but a Rollout may take its size.
    const size = holder === REPLICA_SETS ? observed.workload?.replicas : replicas;
    if (workload) this.check(sizeProblems('spec.replicas', size), workload);
    this.check(rolloutSizes(rollout.spec, Math.max(replicas, scaledTo)));
    return holder ? { resource: holder, namespace, name } : this.target;
  }

  private setStateful(target: Target, written: number, scaledTo: number): Target {
    const { namespace, name } = target;
    const document = this.given(STATEFUL_SETS, namespace, name);
    const hpa = this.hpas(name).find(each => aimOf(each, 'kind') === STATEFUL_SETS.kind);
    // Zero turns an HPA off.
    const least = written > 0 ? Number(valueAt(hpa?.object, ['spec', 'minReplicas'])) || 0 : 0;
    const replicas = Math.max(written, least);
    const isCount = Number.isInteger(written) && written >= 0;
    this.check(unless(isCount, 'spec.replicas', 'must be a whole number, and not negative'), document);
    this.check(sizeProblems('spec.replicas', written, MAX_STATEFUL_REPLICAS), document);
    this.check(sizeProblems('spec.minReplicas', least, MAX_STATEFUL_REPLICAS), hpa);
    this.check(
      sizeProblems('spec.workloadRef', scaledTo, MAX_STATEFUL_REPLICAS).map(each => ({
        ...each,
        message: `--scale-to ${each.message}`,
      })),
    );
    this.server.update(target, { spec: { replicas } });
    if (!document)
      this.statefulNotes.push(
        `StatefulSet "${name}" is taken to have ${STAND_IN_REPLICAS} replicas: add its file to play its own size`,
      );
    if (replicas === 1 && this.spec.strategy?.canary?.steps?.length)
      this.statefulNotes.push(
        'with one replica there is no canary: the only pod is replaced after the last step',
      );
    this.statefulSet = target;
    return target;
  }

  get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string): T | undefined {
    // The other members of a group are not played.
    if (kind.resource === ROLLOUTS && name !== this.target.name) return undefined;
    const target = { resource: kind.resource, namespace, name };
    const document = this.given(kind.resource, namespace, name);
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
    const names =
      resource === HPAS
        ? this.hpas(index.split('/').at(-1)).map(({ name }) => name)
        : this.selected(resource, namespace);
    return names
      .flatMap(name => this.get(kind, namespace, name) ?? [])
      .filter(object => kind.indexes?.(object).includes(index));
  }

  availability(): 'ready' {
    return 'ready';
  }

  /** A stand-in would hide a misspelt name, kind or namespace. */
  get nearMisses(): string[] {
    return this.standIns
      .filter(({ resource }) => resource !== SECRETS)
      .flatMap(({ resource: { kind }, name }) => {
        const alike = this.documents.where(byPlainKind, plain(kind));
        const isUnused = (other: Manifest) => !this.used.has(other);
        const near = alike.named(name).all.find(isUnused) ?? alike.all.find(isUnused);
        return near
          ? `the file lacks ${kind} "${name}", but has an unused ${near.kind} "${near.name}" (${near.apiVersion})`
          : [];
      });
  }

  /** One that names the Rollout, but as another kind, would be passed over in silence. */
  get idleHpas(): string[] {
    if (this.statefulSet)
      return this.hpas()
        .filter(hpa => aimOf(hpa, 'kind') === ROLLOUTS.kind)
        .map(hpa => `HPA "${hpa.name}" does not scale it: spec.scaleTargetRef must name the StatefulSet`);
    return (this.target.resource === ROLLOUTS ? this.hpas() : [])
      .filter(hpa => aimOf(hpa, 'kind') !== ROLLOUTS.kind)
      .map(hpa => `HPA "${hpa.name}" does not scale it: spec.scaleTargetRef.kind is not ${ROLLOUTS.kind}`);
  }

  private hpas(name = this.target.name): readonly Manifest[] {
    const { namespace } = this.target;
    return this.nearest(ofResource(this.documents, HPAS).where(byAim, name), HPAS, namespace);
  }

  /** The names of the routes that a router finds by their labels. */
  private selected(resource: Resource, namespace: string): string[] {
    const { selector, body } = selectedStandIn(resource, this.spec, this.target.namespace) ?? {};
    if (!selector) return [];
    const routes = this.inReach(ofResource(this.documents, resource), resource, namespace);
    if (routes.all.length === 0) {
      this.standIn(
        { resource, namespace, name: 'stand-in' },
        { ...body, metadata: { labels: labelsFor(selector) } },
      );
      return ['stand-in'];
    }
    const fewest = Object.entries(selector.matchLabels ?? {})
      .map(label => routes.where(byLabel, label.join('=')).all)
      .reduce((a, b) => (a.length <= b.length ? a : b), routes.all);
    return fewest.filter(route => selects(selector, labelsOf(route))).map(({ name }) => name);
  }

  /** Of several that are equally near to the subject's file, the last wins. */
  private given(resource: Resource, namespace: string, name: string): Manifest | undefined {
    return this.nearest(ofResource(this.documents, resource).named(name), resource, namespace).at(-1);
  }

  private nearest(documents: Catalog<Manifest>, resource: Resource, namespace: string): readonly Manifest[] {
    return nearestTo(this.subject.at().file, this.inReach(documents, resource, namespace));
  }

  private inReach(documents: Catalog<Manifest>, resource: Resource, namespace: string): Catalog<Manifest> {
    if (resource.clusterScoped) return documents;
    if (namespace !== this.target.namespace) return documents.onlyIn(namespace);
    return documents.mayBeIn(this.subject.namespace ?? '');
  }

  private standIn(target: Target, body: Json | undefined): void {
    if (!body || this.server.get(target)) return;
    this.server.create(target, body);
    this.standIns.push(target);
  }

  /** What the selector and the file's Services expect of the pods. */
  private podLabels(): Labels {
    const { template, selector, workloadRef } = this.spec;
    if (!workloadRef) return template?.metadata?.labels ?? {};
    if (this.documents.ofKind(workloadRef.kind ?? '').named(workloadRef.name ?? '').all.length > 0) return {};
    const selected = namedServices(this.spec)
      .flatMap(({ name }) => this.given(SERVICES, this.target.namespace, name) ?? [])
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

  private decoded<T extends KubeObject>(kind: Kind<T>, target: Target, document: Manifest): T {
    const result = kind.decode(this.server.get(target));
    if (E.isRight(result)) return result.right;
    throw new Refused(document, [result.left]);
  }

  private check(problems: readonly Problem[], document = this.subject): void {
    if (problems.length > 0) throw new Refused(document, problems);
  }
}
