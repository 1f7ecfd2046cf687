/** The preview of a rollback, and the revisions that it may go to. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { copiesOf } from '../../api/kinds/versioned-config.js';
import { findCondition, isSettled } from '../../api/rollout-facts.js';
import { configRemarks } from '../commands/config.js';
import { configObstacle, rollback, type Found, type Rollback } from '../commands/go-back.js';
import type { Signature } from '../commands/note.js';
import { hooksOnRollback } from '../commands/hooks.js';
import { revertAdvice } from '../commands/revert.js';
import { lastStable, numbered, standingOf, type Revision } from '../commands/revisions.js';
import { hasPresentTemplate, type TemplateSource } from '../commands/template.js';
import { revisionText } from '../revision.js';
import type { Preview } from '../screens/commands.js';
import { trafficBackText } from './abort.js';
import { alsoResumes } from './promote.js';
import { capital, currentName, isStateful, strategyIn, type Words } from './scene.js';

/** A rollback skips the steps, so it goes to no revision that is known never to have been stable. */
export function choicesOf(
  rollout: Rollout,
  revisions: readonly Revision[],
  source?: TemplateSource,
): Revision[] {
  const { status = {} } = rollout;
  const isPresent = (revision: Revision) =>
    source ? hasPresentTemplate(revision, rollout, source) : revision.hash === status.currentPodHash;
  return revisions.filter(
    revision =>
      (revision.hash !== status.currentPodHash || isSettled(status)) &&
      !['aborted', 'never stable'].includes(standingOf(rollout, revision)) &&
      !isPresent(revision),
  );
}

export const choiceTexts = ({ rollout, revisions, source }: Found): Preview['choices'] =>
  choicesOf(rollout, revisions, source).map(choice => ({
    revision: choice.revision,
    text: `${capital(revisionText(choice))}: ${choice.hash === rollout.status?.stableRS ? 'is stable now' : standingOf(rollout, choice)}`,
  }));

/** Why there is no way back, without the flags that the command line names. */
function obstacle(found: Found, toRevision: number | undefined): string {
  const { rollout, revisions, source } = found;
  const { name } = rollout.metadata;
  const present = revisions.find(revision => hasPresentTemplate(revision, rollout, source));
  const target =
    toRevision === undefined
      ? lastStable(rollout, revisions, present)
      : numbered(rollout, revisions, toRevision);
  const ofConfig = E.isRight(target) && configObstacle(found, target.right);
  if (ofConfig) return `${capital(ofConfig)}.`;
  if (toRevision !== undefined) {
    if (E.isLeft(target)) return `${name} keeps no revision ${toRevision}.`;
    return target.right === present || target.right.hash === rollout.status?.currentPodHash
      ? `${name} is on revision ${toRevision} already, or on its way there.`
      : `Revision ${toRevision} was never stable, so it may not skip the steps.`;
  }
  if (choicesOf(rollout, revisions, source).length === 0)
    return `${name} keeps no earlier revision that was stable.`;
  const doubt = E.isLeft(lastStable(rollout, revisions, present))
    ? `${isStateful(found) ? 'Kubernetes' : 'Argo Rollouts'} left no record of which revisions were stable.`
    : `${name} has gone back once already.`;
  return `${doubt} Choose the revision to go to.`;
}

/** The command line's own way back, if that is among the choices. It then always edits the template. */
export function wayBack(found: Found, signature: Signature, toRevision?: number): E.Either<string, Rollback> {
  const way = rollback(found, signature, toRevision);
  const isChoice =
    E.isRight(way) && choicesOf(found.rollout, found.revisions, found.source).includes(way.right.to);
  return isChoice ? way : E.left(obstacle(found, toRevision));
}

export function rollbackWords(found: Found, way: Rollback): Words {
  const { rollout, source } = found;
  const { metadata, spec, status = {} } = rollout;
  const { to, isToStable } = way;
  const strategy = strategyIn(found);
  const holder = spec.workloadRef ? `the ${source.resource.kind} ${source.metadata.name}` : metadata.name;
  const invalid = findCondition(status, 'InvalidSpec');
  const versioned = Object.values(copiesOf(to));
  const course =
    strategy.kind === 'blueGreen'
      ? `Once it has all its pods, the Service ${strategy.activeService} switches to it.`
      : isStateful(found)
        ? 'It takes the pods one at a time.'
        : 'It takes all the traffic as its pods become ready.';
  const recorder = isStateful(found) ? 'Kubernetes' : 'Argo Rollouts';
  return {
    title: `Roll ${metadata.name} back to revision ${to.revision}`,
    effects: [
      `The pod template of ${holder} goes back to that of ${revisionText(to)}.`,
      !isSettled(status) && `The update to ${currentName(found)} ends.`,
      isToStable
        ? !isSettled(status) && !status.abortedAt && trafficBackText(found)
        : `Revision ${to.revision} goes past every step, pause and analysis. ${course}`,
      alsoResumes(found),
      ...hooksOnRollback(rollout, way),
      versioned.length > 0 &&
        `Its pods get the content that ConfigMap ${versioned.join(', ')} had in that revision.`,
      `Nothing else goes back: ${versioned.length > 0 ? 'other ' : ''}ConfigMaps, Secrets and data stay as they are.`,
    ],
    warnings: [
      standingOf(rollout, to) !== 'was stable' &&
        `${recorder} left no record of whether revision ${to.revision} was released or aborted.`,
      isStateful(found) &&
        `The volumes do not go back, so revision ${to.revision} must be able to read their data as it is now.`,
      invalid && `Nothing moves while the spec is invalid. ${invalid.message}`,
      ...configRemarks(to, rollout, source.configs),
      revertAdvice(source, way),
    ],
  };
}
