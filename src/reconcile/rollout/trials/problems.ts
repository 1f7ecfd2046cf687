import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Problem } from '../../../api/problem.js';
import type { Argument } from '../../../api/schema/analysis.js';
import { runsForever, runSpecFrom, type ObservedTemplates } from '../../analysis/templates.js';
import { unless, within } from '../../checks.js';
import { memoizeWhileSame } from '../../../dsl/memoize.js';
import { argumentsUpFront } from './arguments.js';
import { analysesIn, type PlannedAnalysis } from './slots.js';

/** Checks every analysis against its templates up front, so that a mistake shows before a release rests on it. */
export const analysisProblems = (rollout: Rollout, templates: ObservedTemplates): Problem[] =>
  analysesIn(rollout.spec).flatMap(planned => {
    const args = argumentsUpFront(rollout, planned.analysis.args);
    return within(
      planned.field,
      E.isLeft(args) ? [args.left] : templateProblems(planned, templates, args.right),
    );
  });

const templateProblems = memoizeWhileSame(
  ({ analysis, isGate }: PlannedAnalysis, templates: ObservedTemplates, args: Argument[]): Problem[] => {
    const spec = runSpecFrom(templates, analysis.templates ?? [], args, analysis);
    if (E.isLeft(spec)) return [spec.left];
    return unless(
      !isGate || !runsForever(spec.right),
      'templates',
      'a metric has an interval and no count, so the gate would never open',
    );
  },
);
