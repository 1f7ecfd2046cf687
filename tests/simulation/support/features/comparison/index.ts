import assert from 'node:assert/strict';
import { ANALYSIS_TEMPLATES } from '../../../../../src/api/resources.js';
import { weigh } from '../../../../../src/reconcile/analysis/comparison.js';
import { Dice } from '../../../../support/dice.js';
import { at, SECOND } from '../../release.js';
import { mingle } from '../mingle.js';

/** `glidepath/compare`. The provider waits on HTTP, so a stand-in draws its counts, and the real test weighs them. */

const NAME = 'compared';
export const COMPARED = { templates: [{ templateName: NAME }] };
const [EVERY, TIMEOUT] = [5, 40];
const SETTINGS = {
  canary: 'new',
  baseline: 'old',
  bad: 'sum(increase(errors{hash="$hash"}[$elapsed]))',
  total: 'sum(increase(requests{hash="$hash"}[$elapsed]))',
  tolerate: 2,
  every: `${EVERY}s`,
  timeout: `${TIMEOUT}s`,
};
const METRIC = { name: NAME, count: 1, provider: { plugin: { 'glidepath/compare': SETTINGS } } };

/** The chance that a request is bad, on the canary and the baseline, by what the scene's measurements find. */
const RATES = { Successful: [0.1, 0.1], Failed: [0.2, 0.1], Inconclusive: [0, 0] };
const REQUESTS_A_SECOND = 25;

/** Makes a comparison of each gate. The background may have none, and a smoke test has checks of its own. */
function comparing(value, key = '', isItem = false) {
  if (Array.isArray(value)) return value.map(item => comparing(item, key, true));
  if (typeof value !== 'object' || value === null) return value;
  if (key === 'analyses') return { ...value, templateName: NAME };
  const isGate = (field, member) =>
    (field.endsWith('PromotionAnalysis') || (field === 'analysis' && isItem)) &&
    member?.templates &&
    member.templates[0].templateName !== 'smoke';
  return Object.fromEntries(
    Object.entries(value).map(([field, member]) => [
      field,
      isGate(field, member) ? { ...member, ...COMPARED } : comparing(member, field),
    ]),
  );
}

function draw(plain, dice) {
  const history = comparing(plain);
  history.spec.strategy.canary?.steps?.splice(dice.between(0, 1), 0, { analysis: COMPARED });
  if (!JSON.stringify(history.spec).includes(NAME)) return undefined;
  const skew = () => dice.oneOf(0, 0, -20, 20);
  const mishap = () =>
    dice.oneOf(
      [['crash', skew()]],
      [
        ['proceed', dice.between(1, 3), 'lost-reply'],
        ['crash', 0],
      ],
      [
        ['failOver', skew()],
        ['freeze', EVERY],
        ['overlap', 6],
      ],
      [['abort'], ['run', EVERY], ['retry']],
      [['abort']],
      [['terminate', 'AnalysisRun']],
      [['loseStatus']],
      [['freeze', TIMEOUT]],
      [
        ['measure', 'Error'],
        ['run', EVERY],
        ['measure', 'Successful'],
      ],
    );
  const betweenLooks = () => [
    ['measure', dice.oneOf('Successful', 'Successful', 'Failed', 'Inconclusive')],
    ['setImage', dice.oneOf('web:2', 'web:3', 'web:4')],
    ['awaitRun', 'AnalysisRun'],
    ...dice.times(dice.between(1, 3), () => [['run', dice.between(1, 2 * EVERY)], ...mishap()]).flat(),
    ['run', dice.oneOf(EVERY, TIMEOUT + EVERY)],
  ];
  return { ...history, moves: mingle(history.moves, dice, dice.between(1, 3), [[1, betweenLooks]]) };
}

function setUp(scene) {
  scene.server.create(at(ANALYSIS_TEMPLATES, NAME), { spec: { metrics: [METRIC] } });
  /** By the uid of a run: its start, the requests since, and each look's phase. */
  scene.comparisons = new Map();
}

function trafficOf(scene, uid, start) {
  const known = scene.comparisons.get(uid);
  if (known?.start === start) return known;
  // A restore may take a run back to before its start.
  const wasRestored = [...scene.undone].some(({ metadata }) => metadata.uid === uid);
  assert.ok(!known || wasRestored, 'comparison: two looks of one run count from different starts');
  const sides = [0, 1].map(() => ({ bad: 0, total: 0 }));
  const fresh = { start, sides, seconds: 0, looks: [], dice: new Dice(Number(uid.slice('uid-'.length))) };
  scene.comparisons.set(uid, fresh);
  return fresh;
}

function measure(scene, { id, metric, runStartedAt, plugin }, now) {
  if (metric.name !== NAME) return undefined;
  assert.ok(!plugin, 'comparison: it was sent to the plugin host');
  const [uid] = id.split('/');
  const traffic = trafficOf(scene, uid, runStartedAt);
  const seconds = (now - runStartedAt) / SECOND;
  const found = phase => {
    traffic.looks.push(phase);
    if (phase === 'Successful') scene.successes.set(uid, (scene.successes.get(uid) ?? 0) + 1);
    const open = phase === 'Running' && {
      resumeAt: now + EVERY * SECOND,
      message: 'not enough evidence yet',
    };
    return { phase, startedAt: now, finishedAt: now + SECOND, ...open };
  };
  if (seconds < EVERY) return found('Running');
  if (scene.verdict === 'Error') return found('Error');

  for (; traffic.seconds < Math.min(seconds, TIMEOUT); traffic.seconds++) {
    for (const [index, side] of traffic.sides.entries()) {
      const isBad = () => traffic.dice.chance(RATES[scene.verdict][index]);
      side.bad += traffic.dice.times(REQUESTS_A_SECOND, isBad).filter(Boolean).length;
      side.total += REQUESTS_A_SECOND;
    }
  }
  return found(weigh(...traffic.sides, SETTINGS).verdict ?? (seconds < TIMEOUT ? 'Running' : 'Inconclusive'));
}

/** Every history checks that a gate passes only on a success that was counted here, or by a person's command. */
function atRest({ server, successes }) {
  for (const { resource, object } of server.history) {
    if (resource.kind !== 'AnalysisRun' || object.spec.metrics[0]?.name !== NAME) continue;
    const { metadata, spec, status } = object;
    const claimsPass =
      status?.metricResults?.[0].successful > 0 || (status?.phase === 'Successful' && !spec.terminate);
    assert.ok(!claimsPass || successes.has(metadata.uid), 'comparison: it passed without enough evidence');
  }
}

export const comparison = { draw, setUp, measure, atRest };
