import type { Role, TreeNode } from '../../inspect/tree/tree.js';
import { columnsToDrop, tableWithout } from '../common/table.js';
import { styled, type Line, type Span, type Style } from '../common/terminal.js';
import { ageOf, shortDuration } from '../common/text.js';

const SYMBOLS = {
  Rollout: '⟳',
  ReplicaSet: '⧉',
  ControllerRevision: '◫',
  Pod: '□',
  Experiment: 'Σ',
  AnalysisRun: 'α',
  Job: '⊞',
  Revision: '#',
};

const ICONS: readonly (readonly [RegExp, string, Style?])[] = [
  [/^(Healthy|Successful|Completed)$/, '✔', 'green'],
  [/^(Progressing|Running|Terminating|ContainerCreating|PodInitializing|Init:\d.*)$/, '◌', 'blue'],
  [/^Pending$/, '◷', 'yellow'],
  [/^Paused$/, '॥', 'yellow'],
  [/^(ScaledDown|NoPods)$/, '•'],
  [/^(Inconclusive|Unknown)$/, '?', 'yellow'],
  [/Err|ImagePull/, '⚠', 'red'],
  [/./, '✖', 'red'],
];

export function iconOf(status: string): Span {
  const [, icon = ' ', style] = ICONS.find(([pattern]) => pattern.test(status)) ?? [];
  return styled(style, icon);
}

const ROLE_STYLES: Partial<Record<Role, Style>> = {
  stable: 'green',
  active: 'green',
  canary: 'yellow',
  preview: 'blue',
};
export const roleLine = (role: Role): Line => [styled(ROLE_STYLES[role], role)];

function infoOf(node: TreeNode, now: number): Line[] {
  switch (node.kind) {
    case 'Pod':
      return [
        `ready:${node.ready}/${node.containers}`,
        ...(node.restarts > 0 ? [`restarts:${node.restarts}`] : []),
      ];
    case 'ReplicaSet': {
      const { roles, scaleDownAt: at } = node;
      const delay = at === undefined ? [] : [`delay:${at < now ? 'passed' : shortDuration(at - now)}`];
      return [...roles.map(roleLine), ...delay];
    }
    case 'ControllerRevision':
      return node.roles.map(roleLine);
    case 'AnalysisRun':
      return [
        ...(node.hook ? [`hook:${node.hook}`] : []),
        ...(node.comparisons ?? []).map(rates => `comparison:(${rates})`),
        ...Object.entries(node.measurements).flatMap(([phase, count]) =>
          count > 0 ? [[iconOf(phase), ` ${count}`]] : [],
        ),
      ];
    default:
      return [];
  }
}

export const joined = (parts: readonly Line[], separator: string): Span[] =>
  parts.flatMap((part, at) => (at > 0 ? [separator, part] : [part])).flat();

function rowsOf(node: TreeNode, now: number, branch = '', trunk = ''): Line[][] {
  const { kind, name, status, createdAt, children = [] } = node;
  // A running pod has arrived, while a running analysis is still under way.
  const icon = iconOf(kind === 'Pod' && status === 'Running' ? 'Healthy' : (status ?? ''));
  const [role] = 'roles' in node ? node.roles : [];
  const row = [
    [`${branch}${SYMBOLS[kind]} `, styled(role && ROLE_STYLES[role], name)],
    kind === 'Revision' ? '' : kind,
    status ? [icon, ` ${status}`] : '',
    createdAt ? ageOf(createdAt, now) : '',
    joined(infoOf(node, now), ','),
  ];
  const below = children.flatMap((child, at) =>
    at < children.length - 1
      ? rowsOf(child, now, `${trunk}├──`, `${trunk}│  `)
      : rowsOf(child, now, `${trunk}└──`, `${trunk}   `),
  );
  return [row, ...below];
}

/** On a narrow screen the kind goes first, as each row's symbol tells it too. */
export function drawTree(root: TreeNode, now: number, width: number): Line[] {
  const rows = [['NAME', 'KIND', 'STATUS', 'AGE', 'INFO'], ...rowsOf(root, now)];
  return tableWithout(rows, columnsToDrop(rows, width, ['KIND', 'AGE']));
}
