import * as E from 'fp-ts/lib/Either.js';
import { decodeMetadata } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { Replay, type Answers } from '../../inspect/explain/replay.js';
import { check, checkRollout, checkTemplates, type Check } from '../../inspect/takeover/rollouts.js';
import type { Connection } from '../common/connection.js';
import { stdout, styled, wrap, type Line, type Style } from '../common/terminal.js';
import { answering } from '../common/ask.js';
import { checkOldController, findOldControllers, flagsOf } from './old-controller.js';
import { checkNotifications } from './old-notifications.js';

export interface Section {
  readonly title: string;
  readonly checks: readonly Check[];
}

/** Covers `namespace`, or all of them. */
export async function surveyTakeover(
  connection: Connection,
  namespace: string | undefined,
): Promise<Section[]> {
  const answers: Answers = new Map();
  const read = <T>(run: (replay: Replay) => T) =>
    answering(connection, answers, () => run(new Replay(answers, connection.namespace)));

  const rollouts = (await connection.list(ROLLOUTS, { namespace }))
    .map(decodeMetadata)
    .filter(E.isRight)
    .map(({ right }) => right);
  const checks: Check[] = [];
  for (const rollout of rollouts) checks.push(await read(() => checkRollout(answers, rollout, Date.now())));
  const sections: Section[] = [
    { title: 'Rollouts', checks },
    { title: 'AnalysisTemplates', checks: await read(replay => checkTemplates(replay, namespace)) },
  ];

  const controllers = await read(replay => findOldControllers(replay, namespace, Date.now()));
  for (const controller of controllers) {
    const title = `Argo Rollouts' controller ${controller.namespace}/${controller.name}`;
    sections.push({ title, checks: await read(replay => checkOldController(replay, controller)) });
  }
  if (controllers.length === 0) {
    const unseen = check(
      'flags, environment and plugins',
      'unknown',
      'found neither its Deployment nor its pod',
    );
    sections.push({ title: "Argo Rollouts' controller", checks: [unseen] });
  }

  const selfService = controllers
    .flatMap(flagsOf)
    .some(([flag = '']) => /^--self-service-notification-enabled(=(1|t|true))?$/i.test(flag));
  const homes = controllers.length > 0 ? controllers.map(each => each.namespace) : ['argo-rollouts'];
  for (const namespace of new Set(homes)) {
    const checks = await read(replay => checkNotifications(replay, { namespace, selfService }, rollouts));
    sections.push({ title: `Notifications, as set up in namespace ${namespace}`, checks });
  }
  return sections;
}

const STYLES: Readonly<Record<Check['verdict'], Style>> = {
  refused: 'red',
  changes: 'yellow',
  unknown: 'magenta',
  same: 'green',
};
const INDENT = 11;

export const countOf = (sections: readonly Section[], verdict: Check['verdict']): number =>
  sections.flatMap(({ checks }) => checks).filter(each => each.verdict === verdict).length;

export function takeoverLines(sections: readonly Section[]): Line[] {
  const verdicts = Object.keys(STYLES) as Check['verdict'][];
  const linesOf = ({ verdict, subject, details }: Check): Line[] => {
    const head = [styled(STYLES[verdict], `  ${verdict}`.padEnd(INDENT)), subject];
    return verdict === 'same'
      ? wrap(
          [...head, styled('dim', details.map(detail => `: ${detail}`).join(''))],
          stdout.width,
          INDENT + 2,
        )
      : [
          head,
          ...details.flatMap(detail => wrap(`${' '.repeat(INDENT)}- ${detail}`, stdout.width, INDENT + 2)),
        ];
  };
  const totals = verdicts.map(verdict => `${countOf(sections, verdict)} ${verdict}`).join(', ');
  return [
    ...sections.flatMap(({ title, checks }): Line[] => [
      [styled('bold', title)],
      ...(checks.length === 0 ? [[styled('dim', '  none')]] : []),
      ...verdicts.flatMap(verdict => checks.filter(each => each.verdict === verdict)).flatMap(linesOf),
      '',
    ]),
    `${totals}. Nothing was written.`,
  ];
}
