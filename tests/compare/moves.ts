import type { Cluster } from '../e2e/support/cluster.js';
import type { Point } from './play.js';
import type { Scenario } from './scenario.js';
import { revisionsOf } from './snapshot.js';

export interface Move {
  readonly verb: keyof typeof VERBS | 'deploy';
  readonly to?: string | number;
}

/** A revision whose tag ends in `bad` never turns ready; one that ends in `fails` fails its analyses. */
const setVerdict = (cluster: Cluster, name: string, tag: string) =>
  cluster.patch('Rollout', name, { metadata: { labels: { verdict: tag.endsWith('fails') ? '0' : '1' } } });

const VERBS = {
  async image(cluster, name, tag) {
    await setVerdict(cluster, name, tag);
    await cluster.setImage(name, `web:${tag}`);
  },
  async undo(cluster, name, tag) {
    await setVerdict(cluster, name, tag);
    await cluster.undo(name, `web:${tag}`);
  },
  promote: (cluster, name) => cluster.promote(name),
  promoteFull: (cluster, name) => cluster.promoteFull(name),
  abort: (cluster, name) => cluster.abort(name),
  retry: (cluster, name) => cluster.retry(name),
  pause: (cluster, name) => cluster.patch('Rollout', name, { spec: { paused: true } }),
  resume: (cluster, name) => cluster.patch('Rollout', name, { spec: { paused: false } }),
  scale: (cluster, name, replicas) => cluster.scale(name, replicas),
  restart: (cluster, name) => cluster.restartPods(name),
} satisfies Record<string, (cluster: Cluster, name: string, to?) => Promise<unknown>>;

export const makeMove = (cluster: Cluster, name: string, { verb, to }: Move) =>
  VERBS[verb](cluster, name, to);

/** How likely each move is, by where the Rollout stands. */
const ODDS = {
  settled: { image: 24, scale: 4, undo: 8, restart: 2, abort: 1, pause: 1 },
  updating: { promote: 14, promoteFull: 3, abort: 5, scale: 4, image: 4, undo: 3, pause: 2, restart: 2 },
  aborted: { retry: 8, image: 4, undo: 4, scale: 3, promoteFull: 2, restart: 1 },
  paused: { resume: 8, promote: 2, scale: 2, image: 2, abort: 2 },
};

export function chooseMove({ strategy }: Scenario, { ours, spec }: Point, [first, second]: number[]): Move {
  const pick = <T>(choices: T[], die: number) => choices[Math.floor(die * choices.length)];
  const underWay = ours.aborted ? 'aborted' : ours.current === ours.stable ? 'settled' : 'updating';
  const others = revisionsOf(ours).filter(revision => revision !== ours.current);
  const verbs = Object.entries(ODDS[spec.paused ? 'paused' : underWay])
    .filter(([verb]) => verb !== 'undo' || others.length > 0)
    .flatMap(([verb, odds]) => Array(odds).fill(verb));
  const verb = pick(verbs, first);

  const failing = JSON.stringify(strategy).includes('templateName') ? '-fails' : '';
  const choices = {
    image: ['', '', '', '', failing, failing, '-bad'].map(flaw => `v${revisionsOf(ours).length + 1}${flaw}`),
    undo: others,
    scale: [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6].filter(replicas => replicas !== spec.replicas),
  };
  return { verb, to: pick(choices[verb] ?? [], second) };
}
