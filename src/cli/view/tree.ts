/** A Rollout or an Experiment, and all below it, as a tree. */
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import { revisionOf } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { SCALE_DOWN_DEADLINE } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { parseTime } from '../../api/time.js';
import { styled, type Line, type Span, type Style } from '../common/terminal.js';
import { ageOf, columnsToDrop, iconOf, shortDuration, tableWithout } from './cells.js';
import { ownedBy, type Family, type Revision } from './family.js';
import type { PodRow } from './pod-row.js';
import { healthOf } from '../../inspect/health.js';

const SYMBOLS = {
  Rollout: '⟳',
  ReplicaSet: '⧉',
  Pod: '□',
  Experiment: 'Σ',
  AnalysisRun: 'α',
  Job: '⊞',
  '': '#',
};

export interface Node {
  readonly kind: keyof typeof SYMBOLS;
  readonly name: Span;
  readonly status?: string;
  readonly since?: string | null;
  readonly info?: readonly Line[];
  readonly children?: readonly Node[];
}

const ROLE_STYLES: Readonly<Record<string, Style>> = {
  stable: 'green',
  active: 'green',
  canary: 'yellow',
  preview: 'blue',
};
export const roleSpan = (role: string): Span => styled(ROLE_STYLES[role], role);

export function rolesOf({ spec, status = {} }: Rollout, { hash }: Revision): string[] {
  const { canary, blueGreen } = spec.strategy ?? {};
  const stable = hash === status.stableRS;
  const isCanary = Boolean(canary) && !stable && hash === status.currentPodHash;
  const active = Boolean(blueGreen) && hash === status.blueGreen?.activeSelector;
  const preview = Boolean(blueGreen) && !active && hash === status.blueGreen?.previewSelector;
  const hasSide = Boolean(canary?.pingPong) && (stable || isCanary);
  const ping = hasSide && stable === (status.canary?.stablePingPong === 'ping');
  const roles = { stable, canary: isCanary, active, preview, ping, pong: hasSide && !ping };
  return Object.entries(roles).flatMap(([role, held]) => (held ? [role] : []));
}

const about = ({ metadata }: KubeObject) => ({ name: metadata.name, since: metadata.creationTimestamp });

const podNode = (pod: PodRow): Node => ({
  kind: 'Pod',
  ...about(pod),
  status: pod.status,
  info: [`ready:${pod.ready}`, ...(pod.restarts > 0 ? [`restarts:${pod.restarts}`] : [])],
});

function replicaSetStatus({ caughtUp, failure, available, size }: Revision): string {
  if (caughtUp && failure) return 'ReplicaFailure';
  if (!caughtUp || available < size) return 'Progressing';
  return size === 0 ? 'ScaledDown' : 'Healthy';
}

function replicaSetNode(set: Revision, roles: readonly string[], family: Family, now: number): Node {
  const deadline = parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]);
  const delay =
    deadline === undefined ? [] : [`delay:${deadline < now ? 'passed' : shortDuration(deadline - now)}`];
  return {
    kind: 'ReplicaSet',
    ...about(set),
    name: styled(ROLE_STYLES[roles[0] ?? ''], set.metadata.name),
    status: replicaSetStatus(set),
    info: [...roles.map(role => [roleSpan(role)]), ...delay],
    children: ownedBy(set, family.pods).map(podNode),
  };
}

const COUNTS = { successful: 'Successful', failed: 'Failed', inconclusive: 'Inconclusive', error: 'Error' };

function runNode(run: AnalysisRun): Node {
  const results = run.status?.metricResults ?? [];
  return {
    kind: 'AnalysisRun',
    ...about(run),
    status: run.status?.phase || 'Pending',
    info: (Object.keys(COUNTS) as (keyof typeof COUNTS)[]).flatMap(field => {
      const count = results.reduce((sum, result) => sum + (result[field] ?? 0), 0);
      return count > 0 ? [[iconOf(COUNTS[field]), ` ${count}`]] : [];
    }),
    children: results
      .flatMap(result => result.measurements ?? [])
      .flatMap(({ metadata, phase, startedAt }): Node[] => {
        const name = metadata?.['job-name'];
        return name ? [{ kind: 'Job', name, status: phase, since: startedAt }] : [];
      }),
  };
}

export const experimentNode = (experiment: Experiment, family: Family, now: number): Node => ({
  kind: 'Experiment',
  ...about(experiment),
  status: experiment.status?.phase || 'Pending',
  children: [
    ...ownedBy(experiment, family.replicaSets).map(set => replicaSetNode(set, [], family, now)),
    ...ownedBy(experiment, family.runs).map(runNode),
  ],
});

export function rolloutNode(rollout: Rollout, family: Family, now: number): Node {
  const children = <T extends KubeObject>(objects: readonly T[], nodeOf: (object: T) => Node) =>
    ownedBy(rollout, objects).map(object => ({
      revision: revisionOf(object.metadata),
      node: nodeOf(object),
    }));
  const all = [
    ...children(family.replicaSets, set => replicaSetNode(set, rolesOf(rollout, set), family, now)),
    ...children(family.experiments, experiment => experimentNode(experiment, family, now)),
    ...children(family.runs, runNode),
  ];
  const revisions = [...new Set(all.map(({ revision }) => revision))].sort((a, b) => b - a);
  return {
    kind: 'Rollout',
    ...about(rollout),
    status: healthOf(rollout).phase,
    children: revisions.map(number => ({
      kind: '',
      name: `revision:${number}`,
      children: all.filter(({ revision }) => revision === number).map(({ node }) => node),
    })),
  };
}

export const joined = (parts: readonly Line[], separator: string): Span[] =>
  parts.flatMap((part, at) => (at > 0 ? [separator, part] : [part])).flat();

function rowsOf(node: Node, now: number, branch = '', trunk = ''): Line[][] {
  const { kind, name, status, since, info = [], children = [] } = node;
  // A running pod has arrived, while a running analysis is still under way.
  const icon = iconOf(kind === 'Pod' && status === 'Running' ? 'Healthy' : (status ?? ''));
  const row = [
    [`${branch}${SYMBOLS[kind]} `, name],
    kind,
    status ? [icon, ` ${status}`] : '',
    since ? ageOf(since, now) : '',
    joined(info, ','),
  ];
  const below = children.flatMap((child, at) =>
    at < children.length - 1
      ? rowsOf(child, now, `${trunk}├──`, `${trunk}│  `)
      : rowsOf(child, now, `${trunk}└──`, `${trunk}   `),
  );
  return [row, ...below];
}

/** On a narrow screen the kind goes first, as each row's symbol tells it too. */
export function drawTree(root: Node, now: number, width: number): Line[] {
  const rows = [['NAME', 'KIND', 'STATUS', 'AGE', 'INFO'], ...rowsOf(root, now)];
  return tableWithout(rows, columnsToDrop(rows, width, ['KIND', 'AGE']));
}
