import type { Rollout } from '../../api/kinds/rollout.js';
import type { Resource } from '../../api/object.js';
import { unless, within } from '../../api/problem.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import { labelsFor, selects } from '../../api/selector.js';
import type { Write } from '../../dsl/action.js';
import type { Key, View } from '../../dsl/reconciler.js';
import {
  changeRoute,
  changesBy,
  undoChanges,
  usersTotal,
  writtenWeight,
  type Changes,
} from '../common/changes.js';
import { checkHeaderTests, needsValue } from '../common/header-tests.js';
import { claimedBy, lookUp, servedKind, type Lookup } from '../common/objects.js';
import type { Router, RouterContext, Split } from '../common/router.js';
import { canaryPercent, idleBackends, totalOf } from '../common/weights.js';
import {
  isAmbiguous,
  isSplit,
  listOf,
  servicesOf,
  weighed,
  withExperiments,
  type Services,
} from './backends.js';
import { headerRules, isRecorded, ourHeaderRules, replaceRules } from './header-rules.js';
import { TYPES, type Route, type RouteType } from './kinds.js';
import { saved } from './saved.js';
import { FIELD, namedRoutes, rawSettings, settingProblems, settingsOf } from './settings.js';

interface Found extends Lookup<Route> {
  readonly resource: Resource;
  readonly field: string;
  readonly takesHeaderRoutes: boolean;
}

/** Gateway API routes, configured and written as by Argo Rollouts' Gateway API plugin. */
export const gatewayApi: Router<readonly Found[]> = {
  field: FIELD,
  features: ['headerRoutes', 'experimentWeights'],
  isUsed: canary => rawSettings(canary) !== undefined,
  backends: () => 'services',
  validate: canary => [
    ...within(`trafficRouting.${FIELD}`, settingProblems(canary)),
    ...checkHeaderTests(canary, needsValue),
  ],
  observe: (view, context) => TYPES.flatMap(type => findRoutes(view, type, context)),

  read(routes, context) {
    const rules = routes.flatMap(({ object }) => object?.spec.rules ?? []);
    const { stableService, canaryService } = context;
    const services = servicesOf(context);
    const flaws = routes.flatMap(({ object, resource, field, problems }) => {
      if (!object) return problems;
      const named = `${resource.kind} "${object.metadata.name}"`;
      const splits = (object.spec.rules ?? []).filter(rule => isSplit(rule, services));
      return [
        ...unless(
          splits.length > 0,
          field,
          `${named} has no rule with both "${stableService}" and "${canaryService}"`,
        ),
        ...unless(
          !splits.some(rule => isAmbiguous(rule, services)),
          field,
          `${named} has a rule that lists "${stableService}" or "${canaryService}" more than once`,
        ),
      ];
    });
    return {
      problems: [
        ...unless(
          routes.length > 0 || settingProblems(context.canary).length > 0,
          '',
          'no route has the labels that are selected',
        ),
        ...flaws,
      ],
      weights: rules
        .filter(rule => isSplit(rule, services))
        .flatMap(rule => canaryPercent(listOf(rule, services), 'ours')),
      writtenWeight: Math.max(
        0,
        ...routes.map(({ object }) => writtenWeight(context.rollout.metadata, object, services.canary)),
      ),
      doubts: routes.flatMap(({ object }) => object?.doubt ?? []),
      isSticky: rules.some(rule => rule.sessionPersistence !== undefined && isSplit(rule, services)),
      hasManagedRoutes: routes.some(found => liveHeaderRules(found, context).length > 0),
    };
  },

  write: (routes, context, split) => routes.flatMap(found => writeRoute(found, context, split)),

  release: (view, key, rollout) =>
    TYPES.flatMap(type =>
      type.kinds.flatMap(kind =>
        claimedBy(view, kind, key)
          .filter(route => !rollout || !isNamed(route, type, rollout))
          .flatMap(route => undoChanges(kind, route, key, changes => undone(route, key, changes, rollout))),
      ),
    ),

  standIn: ({ resource }, canary) => typeOf(resource) && idleRoute(canary),

  standInByLabels(resource, canary) {
    const type = typeOf(resource);
    const selector = type && settingsOf(canary)[`${type.key}Selector`];
    return selector && { metadata: { labels: labelsFor(selector) }, ...idleRoute(canary) };
  },

  saved,
};

function findRoutes(view: View, type: RouteType, { canary, rollout }: RouterContext): Found[] {
  const settings = settingsOf(canary);
  const named = namedRoutes(settings, type);
  const field = `${type.key}Selector` as const;
  const selector = settings[field];
  if (named.length === 0 && !selector) return [];

  const kind = servedKind(view, type.kinds);
  const namespace = settings.namespace || rollout.metadata.namespace;
  const availability = view.availability(kind);
  if (selector && typeof availability === 'object') {
    const problems = [{ field, message: availability.unavailable }];
    return [{ resource: kind.resource, field, takesHeaderRoutes: false, problems }];
  }
  const names = (selector ? view.indexed(kind, namespace) : [])
    .filter(({ metadata }) => selector && selects(selector, metadata.labels))
    .map(({ metadata }) => metadata.name);
  return [...named, ...names.map(name => ({ name, field, takesHeaderRoutes: false }))]
    .filter(({ name }, index, all) => all.findIndex(other => other.name === name) === index)
    .map(({ name, field, takesHeaderRoutes }) => ({
      ...lookUp(view, kind, { namespace, name, field }),
      resource: kind.resource,
      field,
      takesHeaderRoutes,
    }));
}

function progressLabel(canary: CanaryStrategy, canaryWeight: number) {
  const { disableInProgressLabel, inProgressLabelKey, inProgressLabelValue } = settingsOf(canary);
  if (disableInProgressLabel) return {};
  const key = inProgressLabelKey || 'rollouts.argoproj.io/gatewayapi-canary';
  return { [key]: canaryWeight > 0 ? inProgressLabelValue || 'in-progress' : undefined };
}

function isNamed({ metadata }: Route, type: RouteType, rollout: Rollout): boolean {
  const settings = settingsOf(rollout.spec.strategy?.canary ?? {});
  const selector = settings[`${type.key}Selector`];
  return (
    metadata.namespace === (settings.namespace || rollout.metadata.namespace) &&
    (namedRoutes(settings, type).some(({ name }) => name === metadata.name) ||
      (selector !== undefined && selects(selector, metadata.labels)))
  );
}

const liveHeaderRules = ({ object, resource }: Found, context: RouterContext) =>
  object
    ? ourHeaderRules(
        resource.kind,
        object.spec.rules ?? [],
        context,
        changesBy(context.rollout.metadata, object),
      )
    : [];

function writeRoute(found: Found, context: RouterContext, split: Split): Write[] {
  const { object, resource, takesHeaderRoutes } = found;
  const services = servicesOf(context);
  const live = object?.spec.rules ?? [];
  const added = liveHeaderRules(found, context);
  if (!object || (added.length === 0 && !live.some(rule => isSplit(rule, services)))) return [];

  const key = context.rollout.metadata;
  const changes = changesBy(key, object);
  // As with the plugin, only an HTTPRoute leads to an experiment.
  const extra = resource.kind === 'HTTPRoute' ? split.extra : [];
  const totals: Record<string, number> = {};
  const weighted = live.map((rule, index) => {
    // Only weight 0 means the same however often a Service is listed.
    if (!isSplit(rule, services) || (split.canaryWeight > 0 && isAmbiguous(rule, services))) return rule;
    const whole = withExperiments(rule, context, extra);
    const list = listOf(whole, services, split.canaryWeight, extra);
    totals[index] = totalOf(list);
    return weighed(whole, list, usersTotal(changes, String(index)));
  });
  const wanted = split.managedRoutes.flatMap(route =>
    takesHeaderRoutes && 'header' in route ? headerRules(resource.kind, live, route, context) : [],
  );
  const edit = {
    spec: { rules: replaceRules(weighted, added, wanted) },
    labels: progressLabel(context.canary, split.canaryWeight),
  };
  return changeRoute(found, object, key, edit, split, {
    ...services,
    totals,
    experiments: extra.map(({ serviceName }) => serviceName),
    managedRoutes: wanted.map(({ name = '', matches }) => ({ name, matches })),
  });
}

function undone({ spec }: Route, { namespace }: Key, changes: Changes, rollout?: Rollout) {
  const services: Services = {
    ...changes,
    namespace,
    isExperiment: ({ name }) => changes.experiments.includes(name),
  };
  const rules = spec.rules
    ?.map((rule, index) =>
      isSplit(rule, services)
        ? weighed(rule, listOf(rule, services), usersTotal(changes, String(index)))
        : rule,
    )
    .filter(rule => !isRecorded(rule, changes));
  return { spec: { rules }, labels: progressLabel(rollout?.spec.strategy?.canary ?? {}, 0) };
}

const typeOf = (resource: Resource) => TYPES.find(type => type.kinds[0].resource.kind === resource.kind);
const idleRoute = (canary: CanaryStrategy) => ({ spec: { rules: [{ backendRefs: idleBackends(canary) }] } });
