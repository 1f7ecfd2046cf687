import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Problem } from '../../../api/problem.js';
import { runsForever, runSpecFrom, type ObservedTemplates } from '../../analysis/templates.js';
import { unless, within } from '../../checks.js';
import { resolveArguments } from './arguments.js';
import { analysesIn } from './slots.js';

/** Checks every analysis against its templates up front, so that a mistake shows before a release rests on it. */
export const analysisProblems = (rollout: Rollout, templates: ObservedTemplates): Problem[] =>
  analysesIn(rollout.spec).flatMap(({ field, analysis, isGate }) => {
    // Status has these values only once the update is under way.
    const given = analysis.args?.map(arg =>
      arg.valueFrom?.fieldRef?.fieldPath.startsWith('status') ? { name: arg.name } : arg,
    );
    const args = resolveArguments(rollout, given);
    const spec = E.isLeft(args)
      ? args
      : runSpecFrom(templates, analysis.templates ?? [], args.right, analysis);
    return within(
      field,
      E.isLeft(spec)
        ? [spec.left]
        : unless(
            !isGate || !runsForever(spec.right),
            'templates',
            'a metric has an interval and no count, so the gate would never open',
          ),
    );
  });
