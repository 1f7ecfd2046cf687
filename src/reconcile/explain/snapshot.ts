import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode } from '../../api/decode.js';
import { stepHashes } from '../../api/hash/index.js';
import { TEMPLATE_HASH } from '../../api/names.js';
import { isObject } from '../../api/schema/codec.js';
import { parseDuration } from '../../api/time.js';
import type { Key } from '../../dsl/reconciler.js';
import { redact } from '../../dsl/redact.js';
import { observe } from '../rollout/observe.js';
import { stepsChanged, worldOf } from '../rollout/world.js';
import { examine } from './examine.js';
import { Replay, type Answer, type Answers } from './replay.js';

const FORMAT = 'glidepath.dev/snapshot/v1';

const Snapshot = t.type({
  format: t.literal(FORMAT),
  takenAt: t.refinement(t.string, text => !Number.isNaN(Date.parse(text)), 'a time'),
  namespace: t.string,
  name: t.string,
  answers: t.record(
    t.string,
    t.intersection([
      t.type({ objects: t.readonlyArray(t.unknown) }),
      t.partial({ code: t.number, message: t.string }),
    ]),
  ),
});
/** The answers that one explanation used, without credentials. */
export type Snapshot = t.TypeOf<typeof Snapshot>;

export const decodeSnapshot = (raw: unknown): E.Either<string, Snapshot> => decode(Snapshot, raw);

export const replayOf = ({ answers, namespace }: Snapshot): Replay =>
  new Replay(new Map(Object.entries(answers)), namespace);

/** The fields of a metric provider whose every string is hidden. */
const SECRET_FIELDS = ['password', 'username', 'clientId', 'clientSecret', 'body', 'jsonBody', 'plugin'];
/** Lists whose items have a `value` that is hidden. */
const VALUE_LISTS = ['env', 'headers', 'httpHeaders', 'args'];
const URL_FIELDS = ['url', 'address', 'tokenUrl'];
/** Our own message about a wrong type ends with the value. */
const QUOTED_VALUE = /(\.(?:env|command|args|httpHeaders)\b\S*: expected .*?, got ).*/s;
/** A shorter text would blot out ordinary words in a message. */
const SHORTEST_SECRET = 6;

/** Equal values get equal placeholders, so that what was equal, such as two pod templates, stays equal. */
class Censor {
  private readonly placeholders = new Map<string, number>();
  /** What a metric provider may have quoted back in a message. */
  private readonly credentials = new Set<string>();

  /** `path` has the field names from the nearest up, without list positions. */
  clean(value: unknown, path: readonly string[] = []): unknown {
    if (typeof value === 'string') return this.cleanText(value, path);
    // The CRD leaves a pod spec open, so a Rollout may hold an unquoted value that no pod could.
    if (typeof value === 'number' && isHidden(path)) return this.numberOf(String(value));
    if (Array.isArray(value)) return value.map(item => this.clean(item, path));
    if (!isObject(value)) return value;
    const kept = Object.entries(value).filter(([key, member]) => !isDropped(key, member, path));
    return Object.fromEntries(kept.map(([key, member]) => [key, this.clean(member, [key, ...path])]));
  }

  /** Call once `clean` has met every object. */
  cleanMessages(answers: Answers): Answers {
    // An argument is often just the name of a Service, a namespace or a revision.
    const names = [...answers.keys()].join(' ');
    const secrets = [...this.credentials].filter(
      secret => secret.length >= SHORTEST_SECRET && !names.includes(secret),
    );
    return rewrite(answers, (key, text) =>
      key === 'message' ? redact(text.replace(QUOTED_VALUE, '$1(hidden)'), secrets) : text,
    );
  }

  private cleanText(text: string, path: readonly string[]): string {
    const [key = '', parent = ''] = path;
    const isAnalysis = isInProvider(path);
    if (URL_FIELDS.includes(key) && isAnalysis)
      return text.replace(/(?<=\/\/)[^/]*(?=@)|(?<=\?).*/gs, part => this.hide(part, true));
    if (key === 'value' && parent === 'args') {
      // A metric's count or interval may come from an argument, and must stay valid.
      const isQuantity = /^\d{0,6}(\.\d+)?$/.test(text) || parseDuration(text) !== undefined;
      return isQuantity ? text : this.hide(text, true);
    }
    // A provider's notes hold its query or URL, with the arguments put in.
    const isNote = parent === 'metadata' && path.includes('metricResults') && !key.startsWith('job-');
    return isHidden(path) || isNote ? this.hide(text, isAnalysis) : text;
  }

  private hide(text: string, isCredential: boolean): string {
    if (text === '') return text;
    if (isCredential) for (const part of [text, text.split(/[ :=]/).at(-1) ?? '']) this.credentials.add(part);
    return `hidden-${this.numberOf(text)}`;
  }

  private numberOf(text: string): number {
    const number = this.placeholders.get(text) ?? this.placeholders.size + 1;
    this.placeholders.set(text, number);
    return number;
  }
}

const isInProvider = (path: readonly string[]) => path.includes('provider') && !path.includes('job');

/** Also what is written wrongly: a misspelt `value`, or `env` as a map or as a list of `KEY=value`. */
function isEnvironmentValue(path: readonly string[]): boolean {
  const depth = path.findIndex((key, index) => key === 'env' && /containers$/i.test(path[index + 1] ?? ''));
  return depth >= 0 && !['name', 'valueFrom'].includes(path[depth - 1] ?? '');
}

function isHidden(path: readonly string[]): boolean {
  const [key = '', parent = ''] = path;
  return (
    isEnvironmentValue(path) ||
    (['command', 'args'].includes(key) && !/labels|selector|annotations/i.test(parent)) ||
    (key === 'value' && VALUE_LISTS.includes(parent)) ||
    (isInProvider(path) && path.some(field => SECRET_FIELDS.includes(field)))
  );
}

function isDropped(key: string, member: unknown, [parent]: readonly string[]): boolean {
  // kubectl and other tools keep a copy of the whole manifest in an annotation.
  if (parent === 'annotations')
    return typeof member === 'string' && /"(spec|env)"\s*:|^\s*(spec|env):/m.test(member);
  // A container's last words are its own to choose.
  return key === 'fieldsV1' || (parent === 'terminated' && key === 'message');
}

/** A copy with some strings replaced, each by its field's name and its text. */
function rewrite(answers: Answers, replace: (key: string, text: string) => string): Answers {
  const text = JSON.stringify([...answers], (key, value: unknown) =>
    typeof value === 'string' ? replace(key, value) : value,
  );
  return new Map(JSON.parse(text) as [string, Answer][]);
}

const Named = t.type({ metadata: t.type({ name: t.string }) });

/** Call with the replay that an explanation has just been made from. */
export function snapshotOf(replay: Replay, key: Key, now: number): Snapshot {
  const censor = new Censor();
  const cleaned = [...replay.used].map(([id, names]): [string, Answer] => {
    const { objects = [], ...refusal } = replay.answers.get(id) ?? {};
    const used = objects.filter(
      object => names === 'all' || (Named.is(object) && names.has(object.metadata.name)),
    );
    return [id, { ...refusal, objects: used.map(object => censor.clean(object)) }];
  });
  const answers = withFreshHashes(replay, censor.cleanMessages(new Map(cleaned)), key, now);
  return {
    format: FORMAT,
    takenAt: new Date(now).toISOString(),
    ...key,
    answers: Object.fromEntries(answers),
  };
}

/** Hiding values changes the hashes of the template and the steps, which would read as a new revision. */
function withFreshHashes(original: Replay, answers: Answers, key: Key, now: number): Answers {
  const { w } = examine(original, key, now);
  const observed = observe(new Replay(answers, key.namespace), key, { replies: {}, failures: {} });
  const { template, spec } = worldOf(observed, observed.rollout ?? w.rollout, now);
  return rewrite(answers, (field, text) => {
    if (field === TEMPLATE_HASH && text === w.template?.hash) return template?.hash ?? text;
    const isStepHash = field === 'currentStepHash' && text === w.status.currentStepHash;
    return isStepHash && !stepsChanged(w.spec, w.status)
      ? stepHashes(spec.strategy?.canary?.steps).current
      : text;
  });
}
