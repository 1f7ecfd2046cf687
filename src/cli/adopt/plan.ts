/** How a workload gets its Rollout. The gates come between the two halves, as they must ask Prometheus. */
import * as E from 'fp-ts/lib/Either.js';
import { STATEFUL_SETS } from '../../api/resources.js';
import { appOf, subjectOf, type App } from '../../inspect/adopt/app.js';
import type { Gates, Subject } from '../../inspect/adopt/gates/subject.js';
import { guideTo, type Guide, type Shell } from '../../inspect/adopt/guide.js';
import { moveOf, type Move } from '../../inspect/adopt/stages.js';
import { statefulAppOf, type StatefulApp } from '../../inspect/adopt/stateful/app.js';
import { statefulGuide } from '../../inspect/adopt/stateful/guide.js';
import { statefulMove, statefulSubject } from '../../inspect/adopt/stateful/move.js';
import { isA, type Survey } from '../../inspect/adopt/survey.js';
import type { Choices } from '../../inspect/adopt/traffic.js';

export interface Plan {
  readonly subject: Subject;
  move(gates?: Gates): E.Either<string, Move>;
  guide(move: Move, gates: Gates | undefined, shell: Shell): Guide;
}

const ofDeployment = (app: App): Plan => ({
  subject: subjectOf(app),
  move: gates => moveOf(app, gates),
  guide: (...rest) => guideTo(app, ...rest),
});

const ofStatefulSet = (app: StatefulApp): Plan => ({
  subject: statefulSubject(app),
  move: gates => statefulMove(app, gates),
  guide: (...rest) => statefulGuide(app, ...rest),
});

export const planFor = (survey: Survey, choices: Choices): E.Either<string, Plan> =>
  isA(survey.workload.object, STATEFUL_SETS)
    ? E.map(ofStatefulSet)(statefulAppOf(survey, choices))
    : E.map(ofDeployment)(appOf(survey, choices));
