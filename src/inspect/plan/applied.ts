import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import type { Catalog } from '../../api/catalog.js';
import { lacksRightToWrite } from '../../api/errors.js';
import { ConfigContent } from '../../api/kinds/versioned-config.js';
import { targetId, type Kind, type KubeObject, type Resource, type Target } from '../../api/object.js';
import {
  ANALYSIS_TEMPLATES,
  CLUSTER_ANALYSIS_TEMPLATES,
  CONFIG_MAPS,
  DEPLOYMENTS,
  ROLLOUTS,
  STATEFUL_SETS,
} from '../../api/resources.js';
import { AnalysisTemplate } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';
import { memoize } from '../../dsl/memoize.js';
import { ofResource, type Document } from '../../simulation/documents.js';
import { copy, merge, valueAt, type Json } from '../../simulation/json.js';
import { Replay, subjectOf, type Answer, type Answers, type Query } from '../explain/replay.js';

export interface Application {
  readonly answers: Answers;
  readonly documents: Catalog<Document>;
  /** For a document that names none. */
  readonly namespace: string;
  readonly now: number;
}

/** An object before and after its document is applied. */
export interface Edit {
  readonly document: Document;
  readonly target: Target;
  readonly live: unknown;
  readonly applied: unknown;
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const Named = t.type({ metadata: t.type({ name: t.string }) });
const nameOf = (object: unknown) => (Named.is(object) ? object.metadata.name : undefined);

/** `now`, with a null for each field that was applied before and is now left out. */
function withRemovals(before: unknown, now: unknown): unknown {
  if (!isObject(before) || !isObject(now)) return now;
  const keys = Object.keys({ ...before, ...now });
  return Object.fromEntries(keys.map(key => [key, withRemovals(before[key], now[key]) ?? null]));
}

const TEMPLATES = [ANALYSIS_TEMPLATES, CLUSTER_ANALYSIS_TEMPLATES];

/** What `kubectl apply` last sent. */
export const lastAppliedTo = (live: unknown): unknown =>
  E.getOrElseW(() => undefined)(J.parse(String(valueAt(live, ['metadata', 'annotations', LAST_APPLIED]))));

/** The merge patch that `kubectl apply` would send. */
function patchFor({ object }: Document, live: unknown, resource: Resource): Json {
  const { status, metadata, ...body } = object;
  const recorded = lastAppliedTo(live);
  // Helm and server-side apply leave no such record. All of a Rollout's or a template's spec is then taken to come
  // from the file, except the fields in which an HPA or a command speaks.
  const { replicas, restartAt, paused, ...spec } = (valueAt(live, ['spec']) ?? {}) as Json;
  const before = recorded ? valueAt(recorded, ['spec']) : [ROLLOUTS, ...TEMPLATES].includes(resource) && spec;
  const maps = ['labels', 'annotations'].map(key => {
    const [earlier, now] = [recorded, object].map(each => valueAt(each, ['metadata', key]));
    // Others write to these maps too, so only the keys that were applied go.
    return [key, withRemovals(earlier, now ?? (earlier && {}))] as const;
  });
  const content = (resource === CONFIG_MAPS ? ['data', 'binaryData'] : []).map(key => {
    const earlier = valueAt(recorded ?? live, [key]);
    return [key, withRemovals(earlier, body[key] ?? (earlier && {}))] as const;
  });
  return copy({
    ...body,
    ...Object.fromEntries(content),
    metadata: Object.fromEntries(maps),
    spec: withRemovals(before, body.spec),
  });
}

/** These have fields that only the server can check or fill in. */
const TRIED = [ROLLOUTS, DEPLOYMENTS, STATEFUL_SETS, ...TEMPLATES];

const NOT_TEXT: Answer = {
  objects: [],
  code: 400,
  message: 'a value is not text: `lint` says which to quote',
};

/** An answer with the documents in it. */
interface Overlay {
  readonly answer: Answer;
  /** By name. */
  readonly edits: ReadonlyMap<string, Edit>;
  /** Why the server refused the dry run. */
  readonly refusal?: Answer;
}

/** Every Rollout of a namespace reads the same lists, and each new start reads the same objects. */
const overlaysOf = memoize<Catalog<Document>, Map<Answer, Overlay>>(() => new Map());

/** The cluster as it would be once the documents are applied. */
export class Applied extends Replay {
  /** The API server's reasons for refusing documents. */
  readonly refusals = new Map<Document, string>();
  /** Whether a dry run was forbidden, so that a document went unchecked. */
  isUnchecked = false;
  /** Of the documents that have been read. */
  readonly edits = new Map<Document, Edit>();
  private readonly listed = new Map<Resource, Overlay>();

  constructor(
    answers: Answers,
    namespace: string,
    private readonly documents: Catalog<Document>,
    /** For a document that names none. */
    private readonly defaultNamespace: string,
  ) {
    super(answers, namespace);
  }

  override indexed<T extends KubeObject>(kind: Kind<T>, index: string): readonly T[] {
    const found = super.indexed(kind, index);
    for (const { metadata } of found) this.noteRead(this.listed.get(kind.resource), metadata.name);
    return found;
  }

  /** The answer with the documents in it. To ask for it does not count as reading them. */
  aside(query: Query): Answer {
    return new Applied(this.answers, '', this.documents, this.defaultNamespace).ask(query);
  }

  private noteRead(overlay: Overlay | undefined, name: string): void {
    const edit = overlay?.edits.get(name);
    if (edit) this.edits.set(edit.document, edit);
  }

  protected override answerTo(query: Query): Answer {
    const live = super.answerTo(query);
    const { resource, namespace = '', name, labelSelector } = subjectOf(query);
    if (!['get', 'list'].includes(query.verb) || labelSelector) return live;
    const ofKind = ofResource(this.documents, resource);
    const named = name === undefined ? ofKind : ofKind.named(name);
    const { all: given } = resource.clusterScoped
      ? named
      : namespace === this.defaultNamespace
        ? named.mayBeIn(namespace)
        : named.onlyIn(namespace);
    const document = given.at(-1);
    if (!document) return live;

    const overlays = overlaysOf(this.documents);
    const overlay =
      overlays.get(live) ??
      (name === undefined
        ? listWith(given, live, resource, namespace)
        : this.tried(document, { resource, namespace, name }, live.objects[0]));
    overlays.set(live, overlay);
    if (name === undefined) this.listed.set(resource, overlay);
    else this.noteRead(overlay, name);
    if (overlay.refusal) {
      const { code, message = '' } = overlay.refusal;
      // A namespace that does not exist yet may come with the same file.
      if (code === 404 || lacksRightToWrite({ code, message })) this.isUnchecked = true;
      else this.refusals.set(document, message);
    }
    return overlay.answer;
  }

  private tried(document: Document, target: Target, live: unknown): Overlay {
    const overlayOf = (applied: unknown): Overlay => ({
      answer: { objects: [applied] },
      edits: new Map([[target.name, { document, target, live, applied }]]),
    });
    if (!TRIED.includes(target.resource)) {
      const applied = merged(document, target, live);
      // The server's own refusal would quote the content.
      const isRefused = target.resource === CONFIG_MAPS && !ConfigContent.is(applied);
      return { ...overlayOf(applied), refusal: isRefused ? NOT_TEXT : undefined };
    }
    const patch = patchFor(document, live, target.resource);
    const reply = this.ask(
      live
        ? { verb: 'try-patch', target, body: patch }
        : { verb: 'try-create', target, body: asNew(patch, target) },
    );
    const [object] = reply.objects;
    return isObject(object)
      ? overlayOf(merge(identityOf(target), object))
      : { ...overlayOf(merged(document, target, live)), refusal: reply };
  }
}

const asNew = (patch: Json, { name, namespace }: Target) =>
  merge(copy(patch), { metadata: { name, namespace } });

/** A dry run's object has no version, and may have no uid. */
const identityOf = (target: Target): Json => ({
  metadata: { uid: targetId(target), resourceVersion: '0', generation: 1 },
});

function withDefaults(schema: unknown, value: unknown): unknown {
  if (Array.isArray(value)) return value.map(item => withDefaults(valueAt(schema, ['items']), item));
  const properties = valueAt(schema, ['properties']);
  if (!isObject(value) || !isObject(properties)) return value;
  const filled = Object.entries(properties).map(([key, field]) => [
    key,
    withDefaults(field, value[key] === undefined ? valueAt(field, ['default']) : value[key]),
  ]);
  return { ...value, ...Object.fromEntries(filled) };
}

/** What the server would store, as far as that can be told without it. */
function merged(document: Document, target: Target, live: unknown): Json {
  const sent = patchFor(document, live, target.resource);
  const patch = TEMPLATES.includes(target.resource)
    ? (withDefaults(AnalysisTemplate.schema, sent) as Json)
    : sent;
  if (!isObject(live)) {
    const defaults = target.resource === DEPLOYMENTS ? { spec: { replicas: 1 } } : {};
    return merge(identityOf(target), merge(defaults, asNew(patch, target)));
  }
  // The stored status is not of this spec, as a higher generation says.
  const generation = Number(valueAt(live, ['metadata', 'generation']) ?? 0) + 1;
  return merge(merge(copy(live), patch), { metadata: { generation } });
}

/** A list holds the objects of other Rollouts too, so it takes no dry run, whose refusal would be theirs. */
function listWith(given: readonly Document[], live: Answer, resource: Resource, namespace: string): Overlay {
  const stored = new Map(live.objects.map(object => [nameOf(object), object]));
  const edits = new Map<string, Edit>();
  for (const document of given.filter(({ name }) => name)) {
    const [target, live] = [{ resource, namespace, name: document.name }, stored.get(document.name)];
    edits.set(document.name, { document, target, live, applied: merged(document, target, live) });
  }
  for (const [name, { applied }] of edits) stored.set(name, applied);
  return { answer: { objects: [...stored.values()] }, edits };
}
