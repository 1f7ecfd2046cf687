/** The router for Argo Rollouts' traffic plugins, which the controller runs as programs of their own. */
import { sameJson } from '../../api/json.js';
import { unless, type Problem } from '../../api/problem.js';
import { hide } from '../../api/saved/censor.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import { nearest } from '../../api/spelling.js';
import { warning } from '../../dsl/action.js';
import type { Doubt } from '../common/acceptance.js';
import type { Router } from '../common/router.js';
import { dropOlder, recordOf, store, type TrafficRecord } from './record.js';
import { callsOf, isConfirmed, nextRound, routesIn, weightsIn, withAnswers, type Plugins } from './rounds.js';

function doubtOf(record: TrafficRecord, plugins: Plugins): Doubt | undefined {
  if (isConfirmed(record)) return undefined;
  if (record.failure !== undefined) return { message: record.failure, isRefusal: true };
  const names = Object.keys(plugins).map(name => `"${name}"`);
  const awaited = record.verified === false ? 'verified' : 'set';
  const message = `plugin ${names.join(' or ')} has not ${awaited} weight ${record.asked.weight} yet`;
  return { message, isRefusal: false };
}

function nameProblems(name: string, builtIn: readonly string[]): Problem[] {
  const field = `trafficRouting.plugins["${name}"]`;
  // The plugin itself would find no settings under such a key.
  const meant = nearest(name, builtIn);
  return [
    ...unless(!meant, field, `is not a known plugin (did you mean ${meant ?? ''}?)`, 'correct its name'),
    ...unless(
      /^[\w-]+\/[\w.-]+$/.test(name),
      field,
      'must be named owner/name, as in the ConfigMap that lists it',
    ),
  ];
}

/** `builtIn` are the names of the plugins whose work a router of our own does. */
export function hostedPlugins(builtIn: readonly string[]): Router<undefined> {
  const pluginsIn = ({ trafficRouting }: CanaryStrategy): Plugins =>
    Object.fromEntries(
      Object.entries(trafficRouting?.plugins ?? {}).filter(([name]) => !builtIn.includes(name)),
    );
  return {
    field: 'plugins',
    // A plugin says for itself what it cannot do.
    features: ['headerRoutes', 'mirrorRoutes', 'maxTrafficWeight', 'pingPong', 'experimentWeights'],
    // Nothing is known of its proxy.
    needsEndpoints: true,
    isUsed: canary => Object.keys(pluginsIn(canary)).length > 0,
    backends: ({ pingPong, stableService, canaryService }) =>
      pingPong ? 'pingPong' : stableService && canaryService ? 'services' : 'subsets',
    validate: canary => Object.keys(pluginsIn(canary)).flatMap(name => nameProblems(name, builtIn)),
    observe: () => undefined,

    read(_, context) {
      const record = recordOf(context);
      const doubt = doubtOf(record, pluginsIn(context.canary));
      const sideOf = (hash: string) => ({ hash: hash || undefined, claimed: true });
      return {
        problems: [],
        weights: weightsIn(record),
        doubts: doubt && [doubt],
        isVerified: record.verified,
        awaitedSince: record.earlier && record.askedAt,
        isUnknown: record.round === 0 || doubt !== undefined,
        earlierHashes: record.earlier?.hashes,
        hasManagedRoutes: routesIn(record).length > 0,
        subsets: { stable: sideOf(record.asked.stableHash), canary: sideOf(record.asked.canaryHash) },
      };
    },

    write(_, context, split) {
      const [record, plugins] = [recordOf(context), pluginsIn(context.canary)];
      const next = nextRound(record, plugins, context, split) ?? withAnswers(record, plugins, context, split);
      if (sameJson(next, record)) return dropOlder(record, context);
      const events =
        next.failure && next.failure !== record.failure ? [warning('TrafficRoutingError', next.failure)] : [];
      return store(next, context).map(write => ({ ...write, events }));
    },

    calls(context, split) {
      const [record, plugins] = [recordOf(context), pluginsIn(context.canary)];
      if (nextRound(record, plugins, context, split) || (split.atRest && isConfirmed(record)))
        return undefined;
      return callsOf(record, plugins, context, split);
    },

    standIn: () => undefined,
    saved: { settings: hide, specs: {} },
  };
}
