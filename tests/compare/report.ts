import { KNOWN } from './known.js';
import { haveParted, type Outcome, type Point } from './play.js';
import { differingFields } from './snapshot.js';

/** What differs at a resting point, sorted into the known differences and the fields that none of them explains. */
export function judge({ scenario, points }: Outcome, index: number) {
  const point = points[index];
  const fields = [
    ...differingFields(point.ours, point.theirs),
    ...point.restless.map(who => `restless.${who}`),
  ];
  const situation = { ...point, scenario, before: points.slice(0, index) };
  const claims = KNOWN.map(({ name, explains }) => ({
    name,
    explained: (explains(situation) || []).filter(field => fields.includes(field)),
  })).filter(({ explained }) => explained.length > 0);
  return {
    known: claims.map(({ name }) => name),
    unexplained: fields.filter(field => !claims.some(({ explained }) => explained.includes(field))),
  };
}

const judgeAll = (outcome: Outcome) => outcome.points.map((_, index) => judge(outcome, index));

function describePoint({ move, ours, theirs, messages, restless }: Point) {
  const fields = Object.keys({ ...ours, ...theirs })
    .filter(field => ours[field] !== theirs[field] || (field !== 'hash' && ours[field]))
    .map(field =>
      ours[field] === theirs[field]
        ? `${field}=${ours[field]}`
        : `${field}=[${ours[field]} | ${theirs[field]}]`,
    );
  const notes = [
    ...(ours.phase === theirs.phase ? [] : [`[${messages.join(' | ')}]`]),
    ...restless.map(who => `(${who} never rested)`),
  ];
  return [`${move.verb} ${move.to ?? ''}`.padEnd(16), ...fields, ...notes].join(' ');
}

/** One line, or the whole story if something is unexplained. A difference reads `[Glidepath | the peer]`. */
export function describeOutcome(outcome: Outcome, inFull: boolean): string {
  const { id, kind, router, spec, strategy } = outcome.scenario;
  const verdicts = judgeAll(outcome);
  const failed = verdicts.some(({ unexplained }) => unexplained.length > 0);
  const known = [...new Set(verdicts.flatMap(verdict => verdict.known))].join(', ');
  const title = `${id} ${router ?? kind}: ${failed ? 'UNEXPLAINED' : known || 'the same'}`;
  if (!failed && !inFull) return title;
  const story = outcome.points.map((point, index) => {
    const { known, unexplained } = verdicts[index];
    return `${unexplained.length > 0 ? '!' : ' '} ${describePoint(point)}${known.map(name => ` <${name}>`).join('')}`;
  });
  return [title, `  ${JSON.stringify({ ...spec, ...strategy })}`, ...story].join('\n');
}

function tally(names: string[]) {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${count} ${name}`);
}

export function summarize(outcomes: Outcome[]) {
  const judged = outcomes.map(judgeAll);
  const verdicts = judged.flat();
  const isSame = ({ known, unexplained }) => known.length + unexplained.length === 0;
  const failed = outcomes.filter((_, index) =>
    judged[index].some(({ unexplained }) => unexplained.length > 0),
  );
  const cutShort = outcomes.filter(
    ({ scenario, points }) => points.length <= scenario.dice.length && haveParted(points.at(-1)),
  );
  const lines = [
    `Scenarios: ${outcomes.length} (${tally(outcomes.map(({ scenario }) => scenario.router ?? scenario.kind)).join(', ')})`,
    `Moves: ${tally(outcomes.flatMap(({ points }) => points.map(({ move }) => move.verb))).join(', ')}`,
    `The same throughout: ${judged.filter(all => all.every(isSame)).length}. Cut short by a difference: ${cutShort.length}`,
    `Resting points: ${verdicts.length}, of which the same: ${verdicts.filter(isSame).length}`,
    'Known differences, by resting points:',
    ...tally(verdicts.flatMap(({ known }) => known)).map(line => `  ${line}`),
    `Scenarios with an unexplained difference: ${failed.map(({ scenario }) => scenario.id).join(',') || 'none'}`,
  ];
  return { text: lines.join('\n'), passed: failed.length === 0 };
}
