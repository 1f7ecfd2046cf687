/** The templates that a Rollout's hooks name, and the hold of a revision that waits for one. */
import * as E from 'fp-ts/lib/Either.js';
import {
  HOOK_SETTINGS,
  HOOKS,
  hookTitle,
  withholdingHook,
  type Hook,
  type HookEntry,
} from '../../../api/hooks.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { unless, type Problem } from '../../../api/problem.js';
import { settingField, settingOf } from '../../../api/rollout-settings.js';
import type { Argument } from '../../../api/schema/analysis.js';
import { memoize, memoizeWhileSame } from '../../../dsl/memoize.js';
import { runsForever, runSpecFrom, type ObservedTemplates } from '../../analysis/templates.js';
import { absentPeer } from './group.js';
import type { Hold } from './holds.js';
import { runsIn } from './runs.js';

export const hookTemplates = memoize((rollout: Rollout): readonly { hook: Hook; templateName: string }[] =>
  HOOKS.flatMap(hook => {
    const templateName = settingOf(hook, rollout);
    return templateName ? [{ hook, templateName }] : [];
  }),
);

/** A template gets those that it declares. The second container's image is `image-2`, and so on. */
export const hookArguments = (
  entry: Pick<HookEntry, 'id' | 'hash' | 'stableHash' | 'images'>,
): Argument[] => [
  { name: 'hook-id', value: entry.id },
  { name: 'pod-hash', value: entry.hash },
  { name: 'stable-hash', value: entry.stableHash },
  ...entry.images.map((value, index) => ({ name: index === 0 ? 'image' : `image-${index + 1}`, value })),
];

/** Checks each hook up front, so that a mistake shows before a release or an abort rests on it. */
export const hookProblems = memoizeWhileSame(
  (rollout: Rollout, templates: ObservedTemplates, images: readonly string[]): Problem[] =>
    hookTemplates(rollout).flatMap(({ hook, templateName }) => {
      const field = settingField(HOOK_SETTINGS[hook]);
      const args = hookArguments({ id: 'id', hash: 'hash', stableHash: 'hash', images });
      const spec = runSpecFrom(templates, [{ templateName }], args);
      if (E.isRight(spec))
        return unless(
          !runsForever(spec.right),
          field,
          'a metric has an interval and no count, so the hook would never end',
          'give the metric a count',
        );
      const given = args.map(({ name }) => name).join(', ');
      const fix =
        spec.left.field === 'args'
          ? `give it a value in the template, as a hook gets only ${given}`
          : spec.left.fix;
      return [{ ...spec.left, field, fix }];
    }),
);

export const awaitedHook = {
  name: 'hold-for-hook',
  reason(w) {
    const { hooks, status, stage, observed } = w;
    const entry = stage !== 'aborted' && withholdingHook(hooks, status);
    if (!entry) return undefined;
    // A hook does not start while a peer is absent. That is a stall, whose deadline this hold must not stop.
    const awaitsPeer =
      !status.promoteFull &&
      absentPeer.reason(w) &&
      !runsIn(observed).some(({ metadata }) => metadata.name === entry.run);
    return (
      !awaitsPeer &&
      `the new revision gets no pod until ${hookTitle(entry)} has ${entry.hook === 'before' ? 'passed' : 'ended'}`
    );
  },
  waitingFor: 'a hook',
  next: 'the new revision then gets its pods; if a before hook fails, the update aborts',
  stopsClock: true,
  yieldsToFullPromote: false,
} as const satisfies Hold;
