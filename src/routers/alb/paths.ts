import * as t from 'io-ts';
import type { RouteObject } from '../common/objects.js';

/** The paths of an Ingress, and those that a header route adds. */

const Path = t.partial({
  path: t.string,
  pathType: t.string,
  backend: t.partial({ service: t.partial({ name: t.string, port: t.partial({ name: t.string }) }) }),
});
export type Path = t.TypeOf<typeof Path>;
const Rule = t.partial({ host: t.string, http: t.type({ paths: t.array(Path) }) });
type Rule = t.TypeOf<typeof Rule>;
export const Spec = t.partial({ rules: t.array(Rule) });
export type Ingress = RouteObject<t.TypeOf<typeof Spec>>;

const ACTION_PORT = 'use-annotation';

const backendOf = (path: Path): string => path.backend?.service?.name ?? '';
const isAction = (path: Path): boolean => path.backend?.service?.port?.name === ACTION_PORT;

export const pathsTo = (rule: Rule, name: string): Path[] =>
  rule.http?.paths.filter(path => backendOf(path) === name) ?? [];

export const actionPathsTo = (rule: Rule, name: string): Path[] => pathsTo(rule, name).filter(isAction);

/**
 * The paths to a header route's action. A rule for another application's host gets none. The load balancer
 * tries Exact and Prefix paths first, wherever they stand, so only a copy of such a path can come before it.
 */
export function headerPaths(rule: Rule, root: string, name: string): Path[] {
  const live = actionPathsTo(rule, name);
  if (live.length > 0) return live;
  const roots = pathsTo(rule, root);
  const typed = roots.filter(({ pathType }) => pathType === 'Exact' || pathType === 'Prefix');
  const catchAll = typed.length < roots.length ? [{ path: '/*', pathType: 'ImplementationSpecific' }] : [];
  return [...typed, ...catchAll].map(({ path, pathType }) => ({
    path,
    pathType,
    backend: { service: { name, port: { name: ACTION_PORT } } },
  }));
}

/** Takes the paths to the `managed` backends out of a rule, and puts `first` ahead of the rest. */
export const withPaths = (rule: Rule, managed: readonly string[], first: readonly Path[] = []): Rule => ({
  ...rule,
  http: rule.http && {
    ...rule.http,
    paths: [
      ...first,
      ...rule.http.paths.filter(path => !(isAction(path) && managed.includes(backendOf(path)))),
    ],
  },
});
