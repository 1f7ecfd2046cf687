import * as t from 'io-ts';
import { fields, kept, only } from '../../api/saved/censor.js';
import { sameJson } from '../../api/json.js';
import { MANAGED_ALB_ANNOTATIONS } from '../../api/names.js';
import { childrenOf, type Kind, type KubeObject } from '../../api/object.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import type { SetHeaderRoute } from '../../api/schema/traffic.js';
import type { Write } from '../../dsl/action.js';
import type { Key } from '../../dsl/reconciler.js';
import { changeRoute, namesOf, recordChanges, writtenWeight } from '../common/changes.js';
import { savedIngress } from '../common/ingress.js';
import {
  claimedBy,
  editRoute,
  jsonAnnotation,
  lookUp,
  managedRouteNames,
  routeKind,
  type Lookup,
} from '../common/objects.js';
import type { Router, RouterContext, Split } from '../common/router.js';
import { idleBackends } from '../common/weights.js';
import { actionPathsTo, headerPaths, Spec, withPaths, type Ingress } from './paths.js';
import { ingressProblems, rootOf, settingProblems, settingsOf } from './settings.js';

const Ingresses: Kind<Ingress> = {
  ...routeKind({ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' }, Spec),
  indexes: ingress =>
    Object.keys(managedKeysOf(ingress)).map(name => childrenOf('Rollout', ingress.metadata.namespace, name)),
};

const Action = t.type({
  ForwardConfig: t.type({ TargetGroups: t.array(t.partial({ ServiceName: t.string, Weight: t.number })) }),
});
/** The annotations that each Rollout manages, by its name. */
const ManagedKeys = t.record(t.string, t.array(t.string));

/** Writes the action annotations that the AWS Load Balancer Controller reads. */
export const alb: Router<readonly Lookup<Ingress>[]> = {
  field: 'alb',
  label: 'ALB',
  features: ['headerRoutes', 'pingPong', 'experimentWeights'],
  registersTargets: true,
  isUsed: canary => canary.trafficRouting?.alb !== undefined,
  backends: canary => (canary.pingPong ? 'pingPong' : 'services'),

  validate: settingProblems,

  observe: (view, { rollout, canary }) =>
    namedIngresses(canary).map(({ name, field }) => {
      const found = lookUp(view, Ingresses, { namespace: rollout.metadata.namespace, name, field });
      const flaws = found.object ? ingressProblems(found.object, canary, field) : [];
      return { ...found, problems: [...found.problems, ...flaws] };
    }),

  read(lookups, context) {
    const { canary, canaryService } = context;
    const ingresses = lookups.flatMap(({ object }) => object ?? []);
    return {
      problems: lookups.flatMap(({ problems }) => problems),
      weights: ingresses.map(ingress => {
        const action = jsonAnnotation(ingress, keyOf(canary, 'actions', rootOf(canary)), Action);
        return (
          action?.ForwardConfig.TargetGroups.find(group => group.ServiceName === canaryService)?.Weight ?? 0
        );
      }),
      writtenWeight: Math.max(
        0,
        ...ingresses.map(ingress => writtenWeight(context.rollout.metadata, ingress, canaryService)),
      ),
      isSticky: settingsOf(canary).stickinessConfig?.enabled,
      hasManagedRoutes: ingresses.some(ingress =>
        headerRouteNames(ingress, context).some(name =>
          ingress.spec.rules?.some(rule => actionPathsTo(rule, name).length > 0),
        ),
      ),
    };
  },

  write: (lookups, context, split) =>
    lookups.flatMap(({ object }) =>
      object && rootOf(context.canary) ? writeIngress(object, context, split) : [],
    ),

  release(view, key, rollout) {
    const named = namedIngresses(rollout?.spec.strategy?.canary ?? {}).map(({ name }) => name);
    return claimedBy(view, Ingresses, key)
      .filter(({ metadata }) => !named.includes(metadata.name))
      .flatMap(ingress => releaseIngress(ingress, key));
  },

  standIn({ resource }, canary) {
    const names = [idleBackends(canary)[0]?.name, canary.trafficRouting?.alb?.rootService].filter(Boolean);
    const paths = names.map(name => ({ backend: { service: { name } } }));
    return resource.kind === 'Ingress' ? { spec: { rules: [{ http: { paths } }] } } : undefined;
  },

  saved: {
    settings: fields({
      ...kept('ingress ingresses servicePort rootService annotationPrefix'),
      stickinessConfig: only('enabled durationSeconds'),
    }),
    specs: { ingresses: savedIngress },
  },
};

const keyOf = (canary: CanaryStrategy, type: 'actions' | 'conditions', name: string): string =>
  `${settingsOf(canary).annotationPrefix || 'alb.ingress.kubernetes.io'}/${type}.${name}`;
const nameIn = (key: string): string => key.replace(/^.*\/(actions|conditions)\./, '');

function namedIngresses(canary: CanaryStrategy): { name: string; field: string }[] {
  const { ingress, ingresses = [] } = settingsOf(canary);
  return ingress
    ? [{ name: ingress, field: 'ingress' }]
    : [...new Set(ingresses)].map(name => ({ name, field: `ingresses[${ingresses.indexOf(name)}]` }));
}

/** Values as annotations. One that already says the same keeps its text. */
const asAnnotations = (ingress: Ingress, values: Readonly<Record<string, unknown>>) =>
  Object.fromEntries(
    Object.entries(values)
      .filter(
        ([key, value]) => value === undefined || !sameJson(jsonAnnotation(ingress, key, t.unknown), value),
      )
      .map(([key, value]) => [key, value === undefined ? undefined : JSON.stringify(value)]),
  );

const managedKeysOf = (ingress: KubeObject) =>
  jsonAnnotation(ingress, MANAGED_ALB_ANNOTATIONS, ManagedKeys) ?? {};
const keysOf = (ingress: Ingress, rollout: string): string[] =>
  new Map(Object.entries(managedKeysOf(ingress))).get(rollout) ?? [];

function managedKeysWith(ingress: Ingress, rollout: string, keys: readonly string[]) {
  const entries = Object.entries({ ...managedKeysOf(ingress), [rollout]: keys })
    .filter(([name]) => name !== rollout || keys.length > 0)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return { [MANAGED_ALB_ANNOTATIONS]: entries.length > 0 ? Object.fromEntries(entries) : undefined };
}

/** Only a header route has conditions. */
const recordedRoutes = (keys: readonly string[]): string[] =>
  keys.filter(key => key.includes('/conditions.')).map(nameIn);

/** A path is ours only by the record, which Argo Rollouts keeps too: its name alone could be a user's Service. */
const headerRouteNames = (ingress: Ingress, { rollout, canary }: RouterContext): string[] =>
  recordedRoutes(keysOf(ingress, rollout.metadata.name)).filter(name => name !== rootOf(canary));

function forward(canary: CanaryStrategy, groups: readonly { serviceName: string; weight: number }[]) {
  const { servicePort = 0, stickinessConfig: sticky } = settingsOf(canary);
  return {
    Type: 'forward',
    ForwardConfig: {
      TargetGroups: groups.map(({ serviceName, weight }) => ({
        ServiceName: serviceName,
        ServicePort: String(servicePort),
        Weight: weight,
      })),
      TargetGroupStickinessConfig: sticky?.enabled
        ? { Enabled: true, DurationSeconds: sticky.durationSeconds }
        : undefined,
    },
  };
}

const conditionsOf = ({ match = [] }: SetHeaderRoute) =>
  [...new Set(match.map(({ headerName }) => headerName))].map(name => ({
    field: 'http-header',
    httpHeaderConfig: {
      httpHeaderName: name,
      values: match
        .filter(({ headerName }) => headerName === name)
        .map(({ headerValue }) => headerValue.exact),
    },
  }));

function writeIngress(ingress: Ingress, context: RouterContext, split: Split): Write[] {
  const { canary, canaryService, stableService, rollout } = context;
  const root = rootOf(canary);
  const headers = split.managedRoutes.flatMap(route => ('header' in route ? [route] : []));
  const wanted = new Map<string, unknown>();
  wanted.set(
    keyOf(canary, 'actions', root),
    forward(canary, [
      { serviceName: canaryService, weight: split.canaryWeight },
      ...split.extra,
      { serviceName: stableService, weight: split.stableWeight },
    ]),
  );
  for (const { name, header } of headers) {
    wanted.set(
      keyOf(canary, 'actions', name),
      forward(canary, [{ serviceName: canaryService, weight: 100 }]),
    );
    wanted.set(keyOf(canary, 'conditions', name), conditionsOf(header));
  }

  const managed = [...headerRouteNames(ingress, context), ...headers.map(({ name }) => name)];
  const recorded = keysOf(ingress, rollout.metadata.name);
  const ended = recorded.filter(key => !wanted.has(key) && managed.includes(nameIn(key)));
  const keys = [...new Set([...recorded, ...wanted.keys()])].filter(key => !ended.includes(key));
  // An action under an earlier root Service or prefix must not keep its weight.
  const stranded = keys
    .filter(key => !wanted.has(key) && isSplitting(ingress, key))
    .flatMap(key => allOnStable(ingress, key));
  const annotations = asAnnotations(ingress, {
    ...Object.fromEntries(ended.map(key => [key, undefined])),
    ...Object.fromEntries(stranded),
    ...Object.fromEntries(wanted),
    ...managedKeysWith(ingress, rollout.metadata.name, keys),
  });
  const rules = ingress.spec.rules?.map(rule =>
    withPaths(
      rule,
      managed,
      headers.flatMap(({ name }) => headerPaths(rule, root, name)),
    ),
  );
  // The annotations are never the user's values. Only header routes touch a field that must be given back.
  const mayHoldRules = managedRouteNames(context).length > 0 || managed.length > 0;
  const atRest = split.atRest && mayHoldRules;
  const edit = { spec: { rules }, annotations };
  return changeRoute(
    Ingresses,
    ingress,
    rollout.metadata,
    edit,
    { ...split, atRest },
    { ...namesOf(context), totals: {} },
  );
}

const isSplitting = (ingress: Ingress, key: string): boolean =>
  (jsonAnnotation(ingress, key, Action)?.ForwardConfig.TargetGroups ?? [])
    .slice(0, -1)
    .some(({ Weight }) => Weight);

/** Rules may still refer to the action, so it stays, with all its weight on the stable Service, its last. */
function allOnStable(ingress: Ingress, key: string): [string, unknown][] {
  const action = jsonAnnotation(ingress, key, Action);
  const stable = action?.ForwardConfig.TargetGroups.at(-1);
  if (!action || !stable) return [];
  const TargetGroups = [{ ...stable, Weight: 100 }];
  return [[key, { ...action, ForwardConfig: { ...action.ForwardConfig, TargetGroups } }]];
}

function releaseIngress(ingress: Ingress, rollout: Key): Write[] {
  const keys = keysOf(ingress, rollout.name);
  const headers = recordedRoutes(keys);
  const released = keys.flatMap((key): [string, unknown][] =>
    headers.includes(nameIn(key)) ? [[key, undefined]] : allOnStable(ingress, key),
  );
  const rules = ingress.spec.rules?.map(rule => withPaths(rule, headers));
  const annotations = asAnnotations(ingress, Object.fromEntries(released));
  const handBack = editRoute(Ingresses, ingress, { spec: { rules }, annotations }, headers.length > 0);
  // The record goes last: it is how the Ingress is found.
  const forget = {
    ...asAnnotations(ingress, managedKeysWith(ingress, rollout.name, [])),
    ...recordChanges(rollout, ingress, undefined),
  };
  return handBack.length > 0 ? handBack : editRoute(Ingresses, ingress, { annotations: forget }, false);
}
