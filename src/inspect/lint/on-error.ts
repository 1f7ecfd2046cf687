/** What `glidepath.dev/on-error` will do, for `lint` and `plan`. */
import { ON_ERROR } from '../../api/names.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { warning, type Warning } from './problem.js';

const pauses = ({ settings }: World): boolean => settings.onError === 'pause';

/** The places where an Error can arise. */
function gatesOf({ spec }: World): string[] {
  const { canary, blueGreen } = spec.strategy ?? {};
  return [
    canary?.analysis && 'the background analysis',
    ...(canary?.steps ?? []).map(
      ({ analysis, experiment }, index) =>
        (analysis ?? experiment) && `the ${analysis ? 'analysis' : 'experiment'} of step ${index + 1}`,
    ),
    blueGreen?.prePromotionAnalysis && 'the analysis before the promotion',
    blueGreen?.postPromotionAnalysis && 'the analysis after the promotion',
  ].flatMap(title => title ?? []);
}

export const idleOnError = (w: World): Warning[] =>
  pauses(w) && gatesOf(w).length === 0
    ? [
        warning(
          `metadata.annotations["${ON_ERROR}"]`,
          'has no effect, as the strategy has no analysis or experiment',
          'add one, or remove the annotation; it does not apply to hooks',
        ),
      ]
    : [];

const errorAt = (w: World): string =>
  `an Error of ${gatesOf(w).join(' or ')} ${pauses(w) ? 'pauses the update, with the traffic that it has, until someone promotes or aborts' : 'aborts the update'}`;

export const errorsAhead = (w: World): string | undefined =>
  pauses(w) && gatesOf(w).length > 0 ? errorAt(w) : undefined;

export function onErrorChange(before: World, after: World): { text: string; isLooser: boolean } | undefined {
  if (pauses(before) === pauses(after) || gatesOf(after).length === 0) return undefined;
  const text = `on-error becomes ${pauses(after) ? 'pause' : 'abort'}: ${errorAt(after)}`;
  return { text, isLooser: pauses(after) };
}
