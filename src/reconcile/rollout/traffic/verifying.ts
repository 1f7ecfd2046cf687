/** The rules that ask AWS about a load balancer, and store each yes. */
import { sameJson } from '../../../api/json.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { VERIFIED } from '../../../api/names.js';
import { findCondition } from '../../../api/rollout-facts.js';
import type { AlbStatus } from '../../../api/schema/rollout-status.js';
import type { Verify, VerifyResult } from '../../../dsl/aws-calls.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { polling, type Polling } from '../../../dsl/polling.js';
import { earliest } from '../../../dsl/rule.js';
import { servingWorld } from '../position/stable.js';
import { allOf, annotate, ask, onlyIf, rule, ruleForEach } from '../world/language.js';
import { hasUnverifiedWeights, verifiedOn, writtenWeights, type Verified } from '../world/verification.js';
import { serviceNamed, type World } from '../world/world.js';
import { endOfSetTime, mayStillBeRegistering } from './registration.js';
import { isWhole, lacksNames, unverifiedSwitches } from './unverified.js';

/** One question to AWS, and where it stands. */
interface Inquiry extends Polling<'verify'> {
  readonly subject: string;
  readonly question: Verify['question'];
  /** The update, or an earlier revision's pods, wait for the answer. */
  readonly isOpen: boolean;
  /** AWS has the change, and is taking its usual time over it. */
  readonly isUnderWay?: boolean;
  /** What may go on record. */
  readonly proves?: Verified & { readonly set?: Revision };
}

const inquire = (w: World, question: object, isOver: (answer: VerifyResult) => boolean) =>
  polling(
    w.observed.memory.results,
    { verb: 'verify', id: `verify/${JSON.stringify(question)}` },
    w.now,
    answer => (isOver(answer) ? undefined : answer.askAgainAfterMs),
  );

const weightInquiries = (w: World): Inquiry[] =>
  w.channels.flatMap(channel => {
    const written = writtenWeights(channel);
    if (!written) return [];
    const { text, ...question } = written;
    const state = inquire(w, question, ({ verdict }) => verdict === 'Verified');
    const isVerified = state.latest?.verdict === 'Verified';
    const isOpen = hasUnverifiedWeights(channel) || (!isVerified && lacksNames(w, w.status));
    // An answer is remembered only while it is asked for, and status is written last.
    const hasNews = isVerified && state.latest.albs && !sameJson(state.latest.albs, w.status.albs);
    const proves = isVerified ? { set: w.current, weights: text } : undefined;
    return isOpen || hasNews ? [{ ...state, subject: 'the weights', question, isOpen, proves }] : [];
  });

const targetInquiries = (w: World): Inquiry[] =>
  unverifiedSwitches(w).map(({ service, set }) => {
    const { name } = service.metadata;
    const question = { service: name, ports: service.ports, hash: set.hash };
    // Without a target group to ask about, a canary has only the set time to go by. Blue-green may have no load balancer.
    const end = w.strategy.kind === 'canary' ? endOfSetTime(w, service) : undefined;
    const isOver = ({ verdict }: VerifyResult) => verdict === 'Verified' || (verdict === 'Unbound' && !end);
    const state = inquire(w, question, isOver);
    return {
      ...state,
      wakeAt: earliest(state.wakeAt, end),
      subject: `the targets of Service ${name}`,
      question,
      isOpen: true,
      isUnderWay: state.latest?.verdict === 'Registering' && mayStillBeRegistering(w, service),
      proves: state.latest && isOver(state.latest) ? { set, services: [name] } : undefined,
    };
  });

const inquiriesOf = oncePerWorld((w: World): readonly Inquiry[] =>
  w.settings.verifyTargetGroups ? [...weightInquiries(w), ...targetInquiries(servingWorld(w))] : [],
);

export const CANNOT_VERIFY = 'TargetGroupVerifyError';
const REGISTERING = 'TargetsRegistering';

/** Why the Rollout is waiting for AWS, if it is. Until there is an answer, as after a restart, the stored one stands. */
export function verificationGap(w: World): { reason: string; message: string } | undefined {
  const open = inquiriesOf(w).filter(({ isOpen }) => isOpen);
  const answered = open.filter(({ latest, proves }) => latest && !proves);
  const failed = answered.find(({ latest }) => latest?.verdict === 'Unknown');
  if (failed)
    return {
      reason: CANNOT_VERIFY,
      message: `cannot verify ${failed.subject}: ${failed.latest?.message ?? ''}`,
    };
  const stored = findCondition(w.status, 'TargetGroupsVerified');
  const isUnanswered = open.some(({ latest }) => !latest);
  if (stored && isUnanswered) return { reason: stored.reason, message: stored.message };
  const [first] = [...answered, ...open];
  return (
    first && {
      reason: first.isUnderWay ? REGISTERING : 'TargetGroupUnverified',
      message: first.latest?.message ?? `AWS is being asked about ${first.subject}`,
    }
  );
}

const PLANNED_WAITS: Readonly<Record<string, string>> = {
  [CANNOT_VERIFY]: 'an answer from AWS',
  [REGISTERING]: "the load balancer's first health checks",
};

/** A change that AWS lacks is a stall, but its silence and its own pace are not the update's fault. */
export const awaitedOfAws = (w: World): string | undefined => PLANNED_WAITS[verificationGap(w)?.reason ?? ''];

/** What AWS has last said of the resources behind the Ingresses, if it named them all. */
export const foundAlbs = (w: World): readonly AlbStatus[] | undefined =>
  inquiriesOf(w)
    .map(({ latest }) => latest?.albs)
    .find(albs => albs?.every(isWhole));

/** What was verified and still stands, and what has just been. A change that comes back is verified again. */
function recordFor(w: World, set: Revision): string | undefined {
  if (!w.settings.verifyTargetGroups) return undefined;
  const proofs = [
    verifiedOn(set),
    ...inquiriesOf(w).flatMap(({ proves }) => (proves?.set === set ? proves : [])),
  ];
  const written = set === w.current ? w.channels.map(channel => writtenWeights(channel)?.text) : [];
  const weights = proofs.map(proof => proof.weights).find(text => text && written.includes(text));
  const services = [...new Set(proofs.flatMap(proof => proof.services ?? []))].filter(name => {
    const service = serviceNamed(w, name);
    // A Service that a sync has unpinned still selects these pods.
    return service && (service.hash ?? set.hash) === set.hash;
  });
  return weights || services.length > 0 ? JSON.stringify({ weights, services }) : undefined;
}

const hasRecord = ({ metadata }: Revision): boolean => VERIFIED in metadata.annotations;

export const verifying = onlyIf(
  w => w.settings.verifyTargetGroups === true || w.replicaSets.some(hasRecord),
  allOf(
    ruleForEach('ask-load-balancer', {
      when: inquiriesOf,
      because: (_, { subject }) => `AWS is asked about ${subject}`,
      then: (w, { ids, question }) =>
        ids.map(id => ask({ verb: 'verify', id, namespace: w.rollout.metadata.namespace, question })),
      wakeAt: (_, { wakeAt }) => wakeAt,
    }),
    ruleForEach('record-verification', {
      isBookkeeping: true,
      when: w => w.replicaSets.filter(set => recordFor(w, set) !== set.metadata.annotations[VERIFIED]),
      because: (_, set) => `what is verified of revision ${set.revision} has changed`,
      then: (w, set) => [annotate(set, { [VERIFIED]: recordFor(w, set) })],
    }),
    rule('await-verification', { when: verificationGap, because: (_, { message }) => message }),
  ),
);
