import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/**
 * The layers inside each folder of `src`, lowest first. A layer imports only those before it, so no two folders
 * import each other. `.` stands for the folder's own files.
 */
export const LAYERS = {
  '': [
    ...['api', 'dsl', 'expression', 'engine', 'routers', 'reconcile', 'simulation', 'inspect'],
    ...['net', 'kube', 'integrations', 'operator', 'sandbox', 'client', 'dashboard', 'cli'],
  ],

  api: ['schema', '.', 'yaml', 'hash', 'kinds', 'saved'],

  expression: ['.', 'go', 'expr', 'template', 'jsonpath'],
  'expression/template': ['sprig', '.'],

  routers: [
    ...['common', 'alb', 'ambassador', 'apisix', 'gateway-api', 'istio', 'nginx', 'smi', 'traefik'],
    ...['plugins', '.'],
  ],
  reconcile: ['analysis', 'experiment', 'rollout', 'history', 'notify', '.'],
  'reconcile/experiment': ['world', 'children', 'status', '.'],
  'reconcile/rollout': ['world', 'position', 'traffic', 'stateful', 'pods', 'course', 'status', '.'],

  simulation: ['.', 'release'],

  inspect: [
    ...['.', 'screens', 'tree', 'commands', 'history', 'lint', 'explain', 'plan', 'takeover'],
    ...['fleet', 'preview', 'release', 'adopt'],
  ],
  'inspect/adopt': ['gates', '.', 'stateful'],

  integrations: ['http', 'plugins', 'providers', 'elb', 'notifiers'],
  'integrations/plugins': ['wire', '.'],

  operator: ['telemetry', 'controller', 'gauges', 'election', 'history', 'notifications', '.'],
  sandbox: ['node', '.'],

  dashboard: ['common', 'sign-in', 'fleet', 'commands', 'release', 'demo', 'page', '.'],
  'dashboard/page': ['styles', 'browser', 'parts', 'fleet', 'release', '.'],

  cli: [
    ...['manifests', 'common', 'view', 'steer', 'history', 'create', 'lint', 'adopt', 'explain', 'simulate'],
    ...['controller', 'plan', 'notifications', 'sandbox', 'demo', 'dashboard', 'setup', '.'],
  ],
};

const SOURCE = fileURLToPath(new URL('../src', import.meta.url));
const foldersOf = file => [...relative(SOURCE, file).split(sep).slice(0, -1), '.'];

/** Why one file may not import another, if it may not. */
export function objection(importer, imported) {
  const [from, to] = [foldersOf(importer), foldersOf(imported)];
  const depth = from.findIndex((name, i) => name !== to[i]);
  if (depth === -1 || to[0] === '..') return undefined;

  const parent = from.slice(0, depth).join('/');
  const order = LAYERS[parent] ?? [];
  const path = name => join('src', parent, name);
  const unlisted = [from[depth], to[depth]].find(name => !order.includes(name));
  if (unlisted) return `Give ${path(unlisted)} its place among the layers, in scripts/layers.js.`;
  return order.indexOf(to[depth]) < order.indexOf(from[depth])
    ? undefined
    : `${path(from[depth])} lies below ${path(to[depth])}, so it may not import it. See scripts/layers.js.`;
}

/** The ESLint rule. */
export const layers = {
  create: context => ({
    'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration'({ source }) {
      if (!source?.value?.startsWith('.')) return;
      const message = objection(context.filename, join(dirname(context.filename), source.value));
      if (message) context.report({ node: source, message });
    },
  }),
};
