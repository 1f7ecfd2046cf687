import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import { lacksRightToWrite } from '../../api/errors.js';
import { targetId, type Resource, type Target } from '../../api/object.js';
import { DEPLOYMENTS, ROLLOUTS } from '../../api/resources.js';
import { isObject } from '../../api/schema/codec.js';
import { isOf, type Document } from '../../simulation/documents.js';
import { copy, merge, valueAt, type Json } from '../../simulation/json.js';
import { Replay, subjectOf, type Answer, type Answers, type Query } from '../explain/replay.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const Named = t.type({ metadata: t.type({ name: t.string }) });
const nameOf = (object: unknown) => (Named.is(object) ? object.metadata.name : undefined);

/** `now`, with a null for each field that was applied before and is now left out. */
function withRemovals(before: unknown, now: unknown): unknown {
  if (!isObject(before) || !isObject(now)) return now;
  const keys = Object.keys({ ...before, ...now });
  return Object.fromEntries(keys.map(key => [key, withRemovals(before[key], now[key]) ?? null]));
}

/** The merge patch that `kubectl apply` would send. */
function patchFor({ object }: Document, live: unknown, resource: Resource): Json {
  const { status, metadata, ...body } = object;
  const wanted = {
    ...body,
    metadata: { labels: valueAt(metadata, ['labels']), annotations: valueAt(metadata, ['annotations']) },
  };
  const recorded = J.parse(String(valueAt(live, ['metadata', 'annotations', LAST_APPLIED])));
  // Helm and server-side apply leave no such record. All of a Rollout's spec is then taken to come from
  // the file, except the fields in which an HPA or a command speaks.
  const { replicas, restartAt, paused, ...spec } = (valueAt(live, ['spec']) ?? {}) as Json;
  const before = E.isRight(recorded) ? valueAt(recorded.right, ['spec']) : resource === ROLLOUTS && spec;
  return copy({ ...wanted, spec: withRemovals(before, body.spec) });
}

/** These have fields that only the server can check or fill in. */
const TRIED = [ROLLOUTS, DEPLOYMENTS];

/** The cluster as it would be once the documents are applied. */
export class Applied extends Replay {
  /** The API server's reasons for refusing documents. */
  readonly refusals = new Map<Document, string>();
  /** Whether a dry run was forbidden, so that a document went unchecked. */
  isUnchecked = false;

  constructor(
    answers: Answers,
    namespace: string,
    private readonly documents: readonly Document[],
    /** For a document that names none. */
    private readonly defaultNamespace: string,
  ) {
    super(answers, namespace);
  }

  protected override answerTo(query: Query): Answer {
    const live = super.answerTo(query);
    const { resource, namespace = '', name, labelSelector } = subjectOf(query);
    if (!['get', 'list'].includes(query.verb) || labelSelector) return live;
    const given = this.documents.filter(
      document =>
        isOf(document, resource) &&
        (resource.clusterScoped === true || (document.namespace ?? this.defaultNamespace) === namespace) &&
        document.name === (name ?? (document.name || undefined)),
    );
    if (given.length === 0) return live;
    const untouched = live.objects.filter(
      object => !given.some(document => document.name === nameOf(object)),
    );
    const changed = given.map(document =>
      this.apply(
        document,
        { resource, namespace, name: document.name },
        live.objects.find(object => nameOf(object) === document.name),
      ),
    );
    return { objects: [...untouched, ...changed] };
  }

  private apply(document: Document, target: Target, live: unknown): unknown {
    const { resource, namespace, name } = target;
    const patch = patchFor(document, live, resource);
    const fresh = merge(copy(patch), { metadata: { name, namespace } });
    // A dry run's object has no version, and may have no uid.
    const identity = {
      metadata: { uid: targetId(target), resourceVersion: '0', generation: 1 },
    };
    if (TRIED.includes(resource)) {
      const {
        objects,
        code,
        message = '',
      } = this.ask(
        live ? { verb: 'try-patch', target, body: patch } : { verb: 'try-create', target, body: fresh },
      );
      if (isObject(objects[0])) return merge(identity, objects[0]);
      // A namespace that does not exist yet may come with the same file.
      if (code === 404 || lacksRightToWrite({ code, message })) this.isUnchecked = true;
      else this.refusals.set(document, message);
    }
    if (!isObject(live))
      return merge(identity, resource === DEPLOYMENTS ? merge({ spec: { replicas: 1 } }, fresh) : fresh);
    // The stored status is not of this spec, as a higher generation says.
    const generation = Number(valueAt(live, ['metadata', 'generation']) ?? 0) + 1;
    return merge(merge(copy(live), patch), { metadata: { generation } });
  }
}
