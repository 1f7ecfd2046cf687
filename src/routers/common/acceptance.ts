import * as t from 'io-ts';
import { fields, kept, only } from '../../api/saved/censor.js';
import { message } from '../../api/saved/messages.js';

/** What a route's own status says of its spec. A write that the API server took may still move no traffic. */

/** Why the route may not be doing what its spec says. */
export interface Doubt {
  readonly message: string;
  /** Its controller has objected. Otherwise it has yet to look, which is usual for a moment after each write. */
  readonly isRefusal: boolean;
  /** The objects themselves show that the weights reach no request, so stable has all of them. */
  readonly isIgnored?: true;
}

/** For a route whose own spec shows that its weights reach no request. */
export const ignored = ({ message }: { readonly message: string }): Doubt => ({
  message,
  isRefusal: true,
  isIgnored: true,
});

const Condition = t.intersection([
  t.type({ type: t.string, status: t.string }),
  t.partial({ reason: t.string, message: t.string, observedGeneration: t.number }),
]);
type Condition = t.TypeOf<typeof Condition>;
const ParentRef = t.partial({ kind: t.string, namespace: t.string, name: t.string, sectionName: t.string });
type ParentRef = t.TypeOf<typeof ParentRef>;

const Reported = t.type({
  spec: t.partial({ parentRefs: t.array(ParentRef) }),
  status: t.partial({
    /** Gateway API has an entry for each gateway, and APISIX one list. */
    parents: t.array(t.partial({ parentRef: ParentRef, conditions: t.array(Condition) })),
    conditions: t.array(Condition),
  }),
});

/** The conditions that speak of the spec, each with the value that it has when all is well. */
const SOUND = new Map([
  ['Accepted', 'True'],
  ['ResolvedRefs', 'True'],
  ['Programmed', 'True'],
  ['PartiallyInvalid', 'False'],
  ['ResourcesAvailable', 'True'],
]);
/** Envoy Gateway reports a Service without ready pods as a fault of the route, and still follows its weights. */
const isSound = ({ type, status, reason }: Condition): boolean =>
  SOUND.get(type) === status || reason === 'EndpointsNotFound';
/** APISIX's controller 1.7 and 1.8 rewrite this condition only when its status changes. */
const followsGeneration = ({ type }: Condition): boolean => type !== 'ResourcesAvailable';

/** The reasons for which a parent has no place for a route at all, and so gives it no request. */
const DETACHED = ['NoMatchingParent', 'NotAllowedByListeners', 'NoMatchingListenerHostname'];
const isAttached = (report: readonly Condition[]): boolean =>
  report.some(({ type }) => SOUND.has(type)) && !report.some(({ reason = '' }) => DETACHED.includes(reason));

const LONGEST_QUOTE = 300;

/** A route that has no status is taken at its word: many proxies write none. */
export function doubtAbout(
  raw: unknown,
  kind: string,
  { name, namespace, generation }: { name: string; namespace: string; generation: number },
): Doubt | undefined {
  if (!Reported.is(raw)) return undefined;
  const { parents = [], conditions = [] } = raw.status;
  const idOf = (ref: ParentRef) => [ref.kind ?? 'Gateway', ref.namespace ?? namespace, ref.name].join('/');
  // Controllers leave entries behind for parents that the spec has dropped.
  const ofParents = (raw.spec.parentRefs ?? []).map(wanted => ({
    reader: `${wanted.kind ?? 'Gateway'} "${wanted.name ?? ''}"`,
    reports: parents
      .filter(({ parentRef = {} }) => idOf(parentRef) === idOf(wanted))
      .filter(({ parentRef }) => !wanted.sectionName || parentRef?.sectionName === wanted.sectionName)
      .map(entry => entry.conditions ?? []),
  }));
  const attached = ofParents.filter(({ reports }) => reports.some(isAttached));
  const doubts = [
    ...(attached.length > 0 ? attached : ofParents),
    { reader: 'its controller', reports: [conditions] },
  ].flatMap(({ reader, reports }) => judge(`${kind} "${name}"`, generation, reader, reports) ?? []);
  return doubts.find(({ isRefusal }) => isRefusal) ?? doubts[0];
}

const latestOf = (conditions: readonly Condition[]): number =>
  Math.max(0, ...conditions.map(({ observedGeneration = 0 }) => observedGeneration));

/** One parent may have a report from each listener and controller. One of the latest that accepts is enough. */
function judge(route: string, generation: number, reader: string, all: Condition[][]): Doubt | undefined {
  const known = all.map(report => report.filter(({ type }) => SOUND.has(type)));
  const seen = latestOf(known.flat());
  const faults = known
    // Some controllers state no generation.
    .map(report =>
      report.filter(({ observedGeneration }) => !observedGeneration || observedGeneration === seen),
    )
    .filter(report => report.length > 0)
    .map(report => report.find(condition => !isSound(condition)));
  const [fault] = faults.includes(undefined) ? [] : faults;
  if (fault) {
    const why = [fault.reason, fault.message?.slice(0, LONGEST_QUOTE)].filter(Boolean).join(': ');
    const message = `${route} is not in effect: ${reader} reports ${fault.type}=${fault.status}`;
    return { message: why ? `${message} (${why})` : message, isRefusal: true };
  }
  const followed = latestOf(known.flat().filter(followsGeneration));
  return followed > 0 && seen < generation
    ? { message: `${route} is not in effect yet: ${reader} has not seen its latest change`, isRefusal: false }
    : undefined;
}

export const savedParentRef = only('kind namespace name sectionName');
const savedConditions = fields({ ...kept('type status reason observedGeneration'), message });
export const savedRouteStatus = fields({
  parents: fields({ parentRef: savedParentRef, conditions: savedConditions }),
  conditions: savedConditions,
});
