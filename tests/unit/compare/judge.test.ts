import { readFileSync } from 'node:fs';
import { KNOWN } from '../../compare/known.js';
import { judge } from '../../compare/report.js';

const SETTLED = { phase: 'Healthy', current: 'v2', stable: 'v2', aborted: false, 'size.v1': 2, 'size.v2': 2 };

const point = (verb, ours = {}, theirs = {}) => ({
  move: { verb },
  spec: { replicas: 2, paused: false },
  ours: { ...SETTLED, ...ours },
  theirs: { ...SETTLED, ...theirs },
  messages: ['', ''],
  restless: [],
});

const judgeLast = (strategy, ...points) =>
  judge({ scenario: { kind: 'routed', spec: {}, strategy }, points }, points.length - 1);

test('a known difference excuses its own fields, under its own setting, and nothing else', () => {
  const points = [point('deploy'), point('promote', { 'size.v1': 0, 'size.v2': 1 })];
  expect(judgeLast({ scaleDownDelaySeconds: 0 }, ...points)).toEqual({
    known: ['zero-scale-down-delay'],
    unexplained: ['size.v2'],
  });
  expect(judgeLast({ scaleDownDelaySeconds: 1 }, ...points).unexplained).toEqual(['size.v1', 'size.v2']);
});

test('a restart explains the size of an old revision only if it came while that revision was idle', () => {
  const first = { current: 'v1', stable: 'v1' };
  const unexplained = (...points) => judgeLast({ scaleDownDelaySeconds: 3600 }, ...points).unexplained;
  expect(unexplained(point('restart', first, first), point('image', {}, { 'size.v1': 0 }))).toEqual([
    'size.v1',
  ]);
  expect(unexplained(point('image'), point('restart', {}, { 'size.v1': 0 }))).toEqual([]);
});

test('Glidepath never has an excuse for not coming to rest', () => {
  expect(judgeLast({}, point('deploy'), { ...point('abort'), restless: ['ours'] }).unexplained).toEqual([
    'restless.ours',
  ]);
});

test('the docs list every known difference', () => {
  const page = readFileSync('docs/compatibility.md', 'utf8');
  expect(KNOWN.map(({ name }) => name).filter(name => !page.includes(`\`${name}\``))).toEqual([]);
});
