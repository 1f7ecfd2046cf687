import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Problem } from '../../../api/problem.js';
import type { Argument, RolloutArgument } from '../../../api/schema/analysis.js';

/** Gives each argument its value: as written, a pod hash, or a field of the Rollout. */
export function resolveArguments(
  rollout: Rollout,
  args: readonly RolloutArgument[] = [],
): E.Either<Problem, Argument[]> {
  const resolved: Argument[] = [];
  for (const [
    index,
    { name, value = '', valueFrom: { podTemplateHashValue, fieldRef } = {} },
  ] of args.entries()) {
    const found = podTemplateHashValue
      ? podHash(rollout, podTemplateHashValue)
      : fieldRef
        ? fieldValue(rollout, fieldRef.fieldPath)
        : E.right(value);
    if (E.isLeft(found)) return E.left({ field: `args[${index}].valueFrom`, message: found.left });
    resolved.push({ name, value: found.right });
  }
  return E.right(resolved);
}

/** Before an update has begun. Status has its values only once that is under way, so they are empty. */
export const argumentsUpFront = (
  rollout: Rollout,
  args: readonly RolloutArgument[] = [],
): E.Either<Problem, Argument[]> =>
  resolveArguments(
    rollout,
    args.map(arg => (arg.valueFrom?.fieldRef?.fieldPath.startsWith('status') ? { name: arg.name } : arg)),
  );

function podHash({ status }: Rollout, which: string): E.Either<string, string> {
  if (which === 'Latest') return E.right(status?.currentPodHash ?? '');
  return which === 'Stable'
    ? E.right(status?.stableRS ?? '')
    : E.left('podTemplateHashValue must be Stable or Latest');
}

/** Paths look like `metadata.labels['app']` or `spec.template.spec.containers[0].image`. */
function fieldValue(rollout: Rollout, path: string): E.Either<string, string> {
  const keys = [...path.matchAll(/\['([^']*)'\]|[^.[\]]+/g)].map(([whole, quoted]) => quoted ?? whole);
  const value = keys.reduce<unknown>(
    (node, key) =>
      typeof node === 'object' && node !== null && Object.hasOwn(node, key)
        ? (node as Record<string, unknown>)[key]
        : undefined,
    rollout,
  );
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return E.right(String(value));
  // As in a pod's downward API, a label or an annotation that is not set is empty.
  if (value === undefined && /^metadata\.(labels|annotations)\[/.test(path)) return E.right('');
  return E.left(value === undefined ? `the Rollout has no field ${path}` : `${path} is not a single value`);
}
