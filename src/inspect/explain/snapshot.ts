import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode } from '../../api/decode.js';
import { membershipIn } from '../../api/group.js';
import { stepHashes } from '../../api/hash/index.js';
import { hooksIn, type HookEntry } from '../../api/hooks.js';
import { copiesOf, copyName } from '../../api/kinds/versioned-config.js';
import { TEMPLATE_HASH } from '../../api/names.js';
import { ROLLOUTS } from '../../api/resources.js';
import { findCondition } from '../../api/rollout-facts.js';
import { Censor } from '../../api/saved/censor.js';
import { messageCleaner } from '../../api/saved/messages.js';
import type { Key } from '../../dsl/reconciler.js';
import { observe } from '../../reconcile/rollout/world/observe.js';
import { stepsChanged } from '../../reconcile/rollout/world/strategy.js';
import { worldOf, type World } from '../../reconcile/rollout/world/world.js';
import { listedBy } from '../versioned-config.js';
import { deploymentsQuery } from './deployments.js';
import { examine } from './examine.js';
import { queryId, Replay, type Answer, type Answers } from './replay.js';
import { hiddenDigest, savedPeer, saverFor } from './saved.js';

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
/** The answers that one explanation used, with only the fields that `saving/` lists. */
export type Snapshot = t.TypeOf<typeof Snapshot>;

export const decodeSnapshot = (raw: unknown): E.Either<string, Snapshot> => decode(Snapshot, raw);

/** A snapshot of an earlier release has no list of Deployments. */
export const replayOf = ({ answers, namespace }: Snapshot): Replay =>
  new Replay(
    new Map([[queryId(deploymentsQuery(namespace)), { objects: [] }], ...Object.entries(answers)]),
    namespace,
  );

/** A copy with some strings replaced, each by its field's name and its text. */
function rewrite(answers: Answers, replace: (key: string, text: string) => string): Answers {
  const text = JSON.stringify([...answers], (key, value: unknown) =>
    typeof value === 'string' ? replace(key, value) : value,
  );
  return new Map(JSON.parse(text) as [string, Answer][]);
}

const Named = t.type({ metadata: t.type({ name: t.string }) });

/** A query's id begins with its verb and its resource. */
const pluralIn = (id: string): string => id.split(' ')[1]?.split('/').at(-1) ?? '';

const versionedNames = ({ rollout, replicaSets, observed }: World): Set<string> =>
  new Set([
    ...listedBy(rollout),
    ...replicaSets.flatMap(set => Object.entries(copiesOf(set)).flat()),
    ...(observed.config?.copies ?? []).map(({ metadata }) => metadata.name),
  ]);

function savedHook(entry: HookEntry, clean: (text: string) => string): HookEntry {
  const { hook, id, run, state, since, hash, revision, images, stableHash, cause } = entry;
  return { hook, id, run, state, since, hash, revision, images, stableHash, cause: cause && clean(cause) };
}

/** What is saved of the messages that the rules read as JSON: each member's release, and how its peers' hooks stand. */
function groupMessages(w?: World): Map<string | undefined, string> {
  const peers = (w?.observed.peers ?? []).flatMap(({ rollout }) => rollout?.status ?? []);
  const memberships = [w?.status ?? {}, ...peers].flatMap(status => {
    const membership = membershipIn(status);
    if (!membership) return [];
    const { release, hash, awaits, followed, outlasted } = membership;
    return [
      [
        findCondition(status, 'Group')?.message,
        JSON.stringify({ release, hash, awaits, followed, outlasted }),
      ] as const,
    ];
  });
  const ledgers = peers.map(status => {
    const entries = hooksIn(status).map(entry => ({ ...savedHook(entry, () => ''), images: [] }));
    return [findCondition(status, 'Hooks')?.message, JSON.stringify(entries)] as const;
  });
  return new Map([...memberships, ...ledgers]);
}

/** Call with the replay that an explanation has just been made from. */
export function snapshotOf(replay: Replay, key: Key, now: number): Snapshot {
  // A replay that has been used asks more, about the kinds that it has met.
  const examination = examine(new Replay(replay.answers, key.namespace), key, now);
  const w = E.isRight(examination) ? examination.right.w : undefined;
  const censor = new Censor(w && versionedNames(w));
  const peers = w?.observed.peers ?? [];
  const peerQueries = peers.map(({ name }) =>
    queryId({ verb: 'get', target: { resource: ROLLOUTS, namespace: key.namespace, name } }),
  );
  const saved = [...replay.used].map(([id, names]): [string, Answer] => {
    const { objects = [], code } = replay.answers.get(id) ?? {};
    const used = objects.filter(
      object => names === 'all' || (Named.is(object) && names.has(object.metadata.name)),
    );
    const save = peerQueries.includes(id) ? savedPeer : saverFor(pluralIn(id));
    return [id, { code, objects: used.map(object => save(object, censor)) }];
  });
  for (const { run } of w?.hooks ?? []) censor.kept.add(run);
  const cleanText = messageCleaner(censor);
  // The rules read the ledger of hooks, in which only a cause is free text.
  const ledger = w?.hooks.length ? findCondition(w.status, 'Hooks')?.message : undefined;
  const ofGroup = groupMessages(w);
  const clean = (text: string) =>
    text === ledger
      ? JSON.stringify(w?.hooks.map(entry => savedHook(entry, cleanText)))
      : (ofGroup.get(text) ?? cleanText(text));
  const cleaned = rewrite(new Map(saved), (field, text) => (field === 'message' ? clean(text) : text));
  const answers = w ? withFreshHashes(w, withHiddenCopies(w, cleaned, censor), key, now) : cleaned;
  return {
    format: FORMAT,
    takenAt: new Date(now).toISOString(),
    ...key,
    answers: Object.fromEntries(answers),
  };
}

/** A copy's name is made from the digest of its content, so it is made again from that digest's placeholder. */
function withHiddenCopies(w: World, answers: Answers, censor: Censor): Answers {
  const { sources = [], copies = [] } = w.observed.config ?? {};
  const named = [
    ...[w.template?.copies ?? {}, ...w.replicaSets.map(copiesOf)].flatMap(each => Object.entries(each)),
    ...copies.map(({ metadata, origin }) => [metadata.name, origin?.source ?? ''] as const),
  ];
  let text = JSON.stringify([...answers]);
  for (const [name, source] of new Map(named)) {
    const origin = { rollout: w.rollout.metadata.name, source };
    const same = [...sources, ...copies].find(({ digest }) => copyName(origin, digest) === name);
    text = text.replaceAll(name, copyName(origin, hiddenDigest(same?.digest ?? name, censor)));
  }
  return new Map(JSON.parse(text) as [string, Answer][]);
}

/** Hiding values changes the hashes of the template and the steps, which would read as a new revision. */
function withFreshHashes(w: World, answers: Answers, key: Key, now: number): Answers {
  const observed = observe(new Replay(answers, key.namespace), key, { replies: {}, failures: {} });
  const { template, spec } = worldOf(observed, observed.rollout ?? w.rollout, now);
  // Status names a ReplicaSet by its label, which stays, or else one that is yet to be made from the template.
  const isMade = w.revisions.some(({ hash }) => hash === w.template?.hash);
  const hashFields = isMade ? [TEMPLATE_HASH] : [TEMPLATE_HASH, 'currentPodHash', 'stableRS'];
  return rewrite(answers, (field, text) => {
    if (hashFields.includes(field) && text === w.template?.hash) return template?.hash ?? text;
    if (
      !isMade &&
      field === 'message' &&
      w.template &&
      template &&
      text === findCondition(w.status, 'Group')?.message
    )
      return text.replace(`"hash":"${w.template.hash}"`, `"hash":"${template.hash}"`);
    const isStepHash = field === 'currentStepHash' && text === w.status.currentStepHash;
    return isStepHash && !stepsChanged(w.spec, w.status)
      ? stepHashes(spec.strategy?.canary?.steps).current
      : text;
  });
}
