/** A user's query: what it must say to measure only the new revision, and its form for the pods that serve now. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { fillTags } from '../../../reconcile/analysis/arguments.js';
import {
  literal,
  mapMatchers,
  matcher,
  selectorsIn,
  selectorText,
  withoutComments,
  withoutStrings,
  type Matcher,
  type Selector,
} from './promql.js';
import { ANY_HASH, hasHashInPodNames, REVISION_LABEL, type Placed } from './revision.js';

export interface OwnQuery {
  readonly usesService: boolean;
  /** Its series outlive a revision, so its ranges may hold samples of an earlier one. */
  readonly spansRevisions: boolean;
  /** For the pods that serve now. */
  readonly now: string;
  /** For a revision that does not exist, so it must give nothing. */
  readonly ofNone: string;
}

const [HASH, SERVICE] = ['{{args.pod-hash}}', '{{args.service}}'];
const MAX_LENGTH = 10_000;

const picksRevision = ({ matchers }: Selector) =>
  matchers.some(
    ({ operator, quoted }) => operator.startsWith('=') && [HASH, SERVICE].some(tag => quoted.includes(tag)),
  );

const Selecting = t.type({ selector: t.type({ matchLabels: t.record(t.string, t.string) }) });

/** The workload's pods have no one hash that we know, and a Deployment's carry theirs in another label. */
function forWorkload(found: Matcher, { workload: { spec } }: Placed): Matcher[] {
  if (!found.quoted.includes(HASH)) return [found];
  const parts = found.quoted.slice(1, -1).split(HASH);
  const isPattern = found.operator.endsWith('~');
  const widened = isPattern
    ? { ...found, quoted: found.quoted.replaceAll(HASH, ANY_HASH) }
    : matcher(found.label, found.operator === '=' ? '=~' : '!~', parts.map(literal).join(ANY_HASH));
  const [, prefix] = /^(\w*)rollouts_pod_template_hash$/.exec(found.label) ?? [];
  if (prefix === undefined) return [widened];
  const labels = Object.entries(Selecting.is(spec) ? spec.selector.matchLabels : {});
  return [
    { ...widened, label: `${prefix}pod_template_hash` },
    ...labels.map(([key, value]) => matcher(prefix + key.replace(/\W/g, '_'), '=', value)),
  ];
}

/** On the left is a sentence whose subject is the flag. */
export function ownQuery(written: string, subject: Placed): E.Either<string, OwnQuery> {
  if (written.length > MAX_LENGTH) return E.left(`is longer than ${MAX_LENGTH} characters`);
  const stable = subject.strategy === 'canary' ? subject.routed?.app.service.metadata.name : undefined;
  const tags = new Map([
    ['args.pod-hash', HASH],
    ['args.namespace', subject.namespace],
    ...(stable ? [['args.service', SERVICE] as const] : []),
  ]);
  const unknown: string[] = [];
  const query = withoutComments(fillTags(written, tag => tags.get(tag), unknown));
  if (unknown[0]) {
    const known = [...tags.keys()].map(tag => `{{${tag}}}`).join(', ');
    const why = unknown[0].includes('args.service') ? 'needs a canary behind a router' : 'is not known';
    return E.left(`has ${unknown[0]}, which ${why}. It may use ${known}`);
  }

  const example = hasHashInPodNames(subject)
    ? `pod=~"${subject.name}-${HASH}-.+"`
    : `${REVISION_LABEL}="${subject.name}-${HASH}"`;
  const fix =
    `Select the new revision, as in ${example}` + (stable ? `, or its Service with ${SERVICE}` : '');
  const selectors = selectorsIn(query);
  if (!selectors.some(picksRevision)) return E.left(`would measure the stable pods too. ${fix}`);
  // A join may narrow a selector by another.
  const isJoined = /\bon\s*\(/.test(withoutStrings(query));
  const wide = selectors.find(each => each.hasRange && !picksRevision(each));
  if (wide && !isJoined) return E.left(`would measure the stable pods too, in ${selectorText(wide)}. ${fix}`);

  return E.right({
    usesService: query.includes(SERVICE),
    spansRevisions: query.includes(SERVICE) || (wide !== undefined && !hasHashInPodNames(subject)),
    now: mapMatchers(query, found => forWorkload(found, subject))
      .replaceAll(HASH, ANY_HASH)
      .replaceAll(SERVICE, stable ?? ''),
    ofNone: query.replaceAll(HASH, 'nosuchhash').replaceAll(SERVICE, 'no-such-service'),
  });
}

/** It picks out errors, of which a good revision may have no series at all, and has no fallback. */
export const needsZero = (query: string): boolean =>
  !/\bor\b/.test(withoutStrings(query)) &&
  selectorsIn(query).some(({ matchers }) =>
    matchers.some(
      ({ label, operator, quoted }) =>
        /status|code/.test(label) && (operator.startsWith('=') ? /^.\W*5/ : /^.\W*2/).test(quoted),
    ),
  );
