import { formatDuration } from '../../expression/go/time.js';
import { Duration } from '../../expression/go/values.js';
import { stepPlace } from '../../inspect/step.js';
import { pods } from '../../reconcile/rollout/world/language.js';
import type { Release } from '../../simulation/release/play.js';
import type { Frame, Pods } from '../../simulation/release/timeline.js';
import { table, widthOf } from '../common/table.js';
import { stdout, styled, wrap, type Line, type Span } from '../common/terminal.js';
import { labelled, phaseStyle } from '../common/text.js';

/** Time runs down the page, one row for each change, so that a 10 s start and a 2 h pause both show. */

/** With its margin, it fills 80 columns. */
const CHART_WIDTH = 78;
const FEWEST_POD_CELLS = 6;
const TRAFFIC_CELLS = 10;
const STEP_WIDTH = 26;
const ROWS_PER_STEP = 5;
const LABEL_WIDTH = 21;

const GLYPHS = {
  old: { glyph: '░', style: 'blue' },
  new: { glyph: '█', style: 'green' },
  experiment: { glyph: '▒', style: 'magenta' },
  starting: { glyph: '·', style: 'yellow' },
} as const;
type Role = keyof typeof GLYPHS;

const cells = (role: Role, count: number) => styled(GLYPHS[role].style, GLYPHS[role].glyph.repeat(count));

function countsOf(frame: Frame): [Role, number][] {
  const groups = [frame.old, frame.new, frame.experiment];
  return [
    ['old', frame.old.available],
    ['new', frame.new.available],
    ['experiment', frame.experiment.available],
    ['starting', groups.reduce((sum, { wanted, available }) => sum + wanted - available, 0)],
  ];
}

/** Any pod at all gets a cell, for which two cells of `room` are kept spare. */
function podBar(frame: Frame, peak: number, room: number): Span[] {
  const scale = peak > room ? (room - 2) / peak : Math.min(2, Math.floor(room / Math.max(1, peak)));
  return countsOf(frame).map(([role, count]) => cells(role, count && Math.max(1, Math.round(count * scale))));
}

function trafficBar(weight: number): Span[] {
  const share = Math.round((weight * TRAFFIC_CELLS) / 100);
  const filled = Math.min(TRAFFIC_CELLS - Number(weight < 100), Math.max(Number(weight > 0), share));
  return [cells('old', TRAFFIC_CELLS - filled), cells('new', filled), ` ${weight}%`.padStart(5)];
}

const count = ({ wanted, available }: Pods) =>
  wanted === available ? `${wanted}` : `${available}/${wanted}`;

function titleOf({ step, doing }: Frame, count: number): string {
  const title = step ? `${stepPlace({ number: step, count })} ${doing}` : doing;
  return title.length > STEP_WIDTH ? `${title.slice(0, STEP_WIDTH - 1)}…` : title;
}

const isSameStep = (a?: Frame, b?: Frame) => a?.step === b?.step && a?.doing === b?.doing;
const isMarked = (frame?: Frame) => Boolean(frame?.person ?? frame?.injected);

/** Of a step that moves many pods one by one, the first rows and the last. */
function shown(frames: readonly Frame[]): Frame[] {
  return frames.filter((frame, index) => {
    const next = frames[index + 1];
    if (!isMarked(frame) && isMarked(next) && next?.seconds === frame.seconds && isSameStep(frame, next))
      return false;
    const isDeep = isSameStep(frame, frames[index - ROWS_PER_STEP + 1]) && isSameStep(frame, next);
    return isMarked(frame) || !isDeep;
  });
}

function chart({ timeline, peakPods, strategy, stepCount = 0 }: Release): Line[] {
  const frames = shown(timeline);
  const header = [
    'TIME',
    strategy ? 'STEP' : 'PHASE',
    'PODS',
    ...(strategy ? ['OLD', 'NEW', 'TRAFFIC'] : ['']),
  ];
  const drawn = (bar: (frame: Frame) => Line) =>
    table([
      header.map(text => [styled('dim', text)]),
      ...frames.map((frame, index): Line[] => [
        timeText(frame.seconds),
        isSameStep(frame, frames[index - 1]) ? '' : titleOf(frame, stepCount),
        bar(frame),
        ...(strategy
          ? [count(frame.old), count(frame.new), trafficBar(frame.weight)]
          : [count(frame.experiment)]),
      ]),
    ]);
  // The pods get the room that the other columns leave.
  const others = Math.max(...drawn(() => '').map(widthOf)) - 'PODS'.length;
  const room = Math.max(FEWEST_POD_CELLS, CHART_WIDTH - others);
  const [head = '', ...lines] = drawn(frame => podBar(frame, peakPods, room));
  const indent = ' '.repeat(Math.max(4, ...frames.map(({ seconds }) => timeText(seconds).length)) + 2);
  return [
    head,
    ...lines.flatMap((line, index): Line[] => {
      const { person, injected } = frames[index] ?? {};
      const mark = person
        ? styled('yellow', `└ a person must ${person}`)
        : injected && styled('red', `└ injected: ${injected}`);
      return mark ? [line, [indent, mark]] : [line];
    }),
  ];
}

function legend({ timeline }: Release): Span[] {
  const used = new Set(timeline.flatMap(countsOf).flatMap(([role, count]) => (count > 0 ? role : [])));
  return (Object.keys(GLYPHS) as Role[])
    .filter(role => used.has(role))
    .flatMap((role, index) => [index > 0 ? '   ' : '', cells(role, 1), styled('dim', ` ${role}`)]);
}

/** `isScaled`: the size changes on the way, so a share of it would mean nothing. */
export function releaseLines(release: Release, isScaled = false): Line[] {
  const { kind, name, strategy, phase, message, replicas, peakPods, lowestAvailable, standIns } = release;
  const promotes = release.timeline.filter(({ person }) => person).length;
  const share = (count: number) =>
    replicas > 0 && !isScaled ? ` (${Math.round((100 * count) / replicas)}% of ${replicas})` : '';
  const row = (label: string, text: string) => labelled(label, text, LABEL_WIDTH);
  const what = strategy
    ? `: a ${strategy === 'canary' ? strategy : 'blue-green'} release of ${pods(replicas)}`
    : '';
  const ending = `${phase} after ${timeText(release.durationSeconds)}`;
  return [
    ...wrap([styled('bold', `${kind} ${name}`), what], stdout.width, 2),
    '',
    ...[...chart(release), '', legend(release)].map((line): Line =>
      widthOf(line) > 0 ? ['  ', ...[line].flat()] : '',
    ),
    '',
    ...labelled('Result', ending, LABEL_WIDTH, phaseStyle(phase)),
    ...(message ? row('', message) : []),
    ...(promotes > 0 ? row('Needs a person', promotes === 1 ? 'once' : `${promotes} times`) : []),
    ...row('Peak', pods(peakPods) + share(peakPods)),
    ...(strategy ? row('Lowest availability', pods(lowestAvailable) + share(lowestAvailable)) : []),
    ...(release.hooks
      ? row('Hooks', release.hooks.map(({ hook, state }) => `${hook} ${state.toLowerCase()}`).join(', '))
      : []),
    ...(release.versionedConfig ?? []).flatMap((source, at) =>
      row(
        at === 0 ? 'Versioned config' : '',
        `an edit of ConfigMap ${source} alone is released in the same way`,
      ),
    ),
    ...(standIns.length > 0 ? row('Stood in for', standIns.join(', ')) : []),
    ...release.warnings.flatMap(warning => labelled('Warning', warning, LABEL_WIDTH, 'yellow')),
  ];
}

/** An age as kubectl gives it would drop the seconds that tell one row from the next. */
const timeText = (seconds: number): string =>
  formatDuration(new Duration(BigInt(Math.round(seconds)) * 1_000_000_000n)).replace(/(?<=[hm])0[ms]/g, '');
