/** `explain`'s answer, for people who know the dashboard and not the fields of a manifest. */
import { keys } from 'fp-ts/lib/Record.js';
import { findCondition, hasTimedOut, isInconclusive, manualPauseOf } from '../../api/rollout-facts.js';
import { readAbort, readUnmeasured, SHORTFALL_TEXTS, withoutShortfall } from '../../api/stored-texts.js';
import { parseTime } from '../../api/time.js';
import type { Explanation } from '../explain/explain.js';
import { AFTER_OUTAGE } from '../explain/waits.js';
import { closedGateOf, gatesOf } from '../gates.js';
import { plainly } from '../plain-words.js';
import { revisionText } from '../revision.js';
import type { Stage, Why } from '../screens/release.js';
import { asSentence, counted, SHOWN } from './parts.js';
import { sizeIn, stepIndexIn, type Scene } from './scene.js';

function runTitle(scene: Scene, kind: string, name: string): string | undefined {
  const own = scene.w.rollout.metadata.name;
  if (!name.startsWith(`${own}-`)) return undefined;
  const index = stepIndexIn(scene, name);
  if (index !== undefined)
    return `the ${kind === 'Experiment' ? 'experiment' : 'analysis'} of step ${index + 1}`;
  const [isKnown, side] = /^-[a-z\d]+-\d+(?:-(pre|post))?(?:\.\d+)?$/.exec(name.slice(own.length)) ?? [];
  if (!side) return isKnown && 'the background analysis';
  return `the analysis ${side === 'pre' ? 'before' : 'after'} promotion`;
}

/** Runs and steps go by the names that they have on the rest of the screen. */
const inScreensWords = (scene: Scene, timeline: readonly Stage[], text: string): string =>
  plainly(text)
    .replace(
      /\b(AnalysisRun|Experiment) ([a-z\d][a-z\d.-]*[a-z\d])/g,
      (whole, kind: string, name: string) => runTitle(scene, kind, name) ?? whole,
    )
    .replace(/\b(step (\d+) of \d+) \([^()]*\)/g, (whole, place: string, number: string) => {
      const title = timeline.find(stage => stage.number === Number(number))?.title;
      return title ? `${place} (${title.replace(/^./, letter => letter.toLowerCase())})` : whole;
    });

function settledHeadline(scene: Scene): string {
  const { w, revision } = scene;
  const size = sizeIn(scene);
  const subject = revisionText({ revision, images: w.current?.images }, 'it');
  const { availableReplicas: available = 0 } = w.status;
  if (size === 0) return `${subject} is scaled to zero, so it has no pods`;
  return `${subject} is live, with ${Math.min(available, size)} of ${counted(size, 'pod')} available`;
}

interface Words {
  readonly headline: string;
  readonly causes?: readonly string[];
  readonly since?: number;
}

const SHORTFALLS: Record<keyof typeof SHORTFALL_TEXTS, string> = {
  updated: 'the new revision to take over',
  available: 'its new pods to become available',
  cutover: 'traffic to switch to the new revision',
  analysis: 'an analysis to pass',
  verification: 'the switch of traffic to be confirmed',
  old: 'the old pods to end',
  steps: 'its steps to end',
};

/** Where `explain` can only pass on the stored message, as for a viewer who may read little besides the Rollout. */
function storedWords(scene: Scene): Words {
  const { spec, status } = scene.w;
  const { message = '', phase, pauseConditions = [] } = status;
  const waiting = (what: string, causes: string[] = []) => ({ headline: `waiting for ${what}`, causes });
  const stored = message ? [message] : [];
  if (!phase) return waiting('a controller to take it up');
  if (findCondition(status, 'InvalidSpec')) return waiting('a valid spec', stored);
  const outage = readUnmeasured(status);
  if (outage) return waiting(AFTER_OUTAGE, [`${outage.title} could not measure: ${outage.error}`]);
  if (isInconclusive(status)) return waiting('someone to judge an inconclusive result');
  if (pauseConditions.length > 0)
    return waiting(manualPauseOf(spec, status) ? 'someone to promote it' : 'a timed pause to end');
  if (phase === 'Healthy') return { headline: settledHeadline(scene), causes: stored };
  if (hasTimedOut(status)) return { headline: 'it has missed its progress deadline', causes: stored };

  const notes = [withoutShortfall(message)].filter(Boolean);
  const gate = closedGateOf(gatesOf(status));
  if (gate) return waiting(`${gate.kind} ${gate.name} to pass`, notes);
  const shortfall = keys(SHORTFALLS).find(name => message.startsWith(SHORTFALL_TEXTS[name]));
  if (shortfall) return waiting(SHORTFALLS[shortfall], notes);
  return { headline: phase === 'Degraded' ? 'it cannot go on' : 'it is under way', causes: stored };
}

function wordsOf(scene: Scene, explanation: Explanation): Words {
  const { w, revision } = scene;
  const { waitingFor, rule } = explanation;
  const { message = 'nothing', abortedAt } = w.status;
  const isStored = rule === undefined && [message, `a pause to end (${message})`].includes(waitingFor);
  if (rule === 'stay-aborted' || (isStored && w.stage === 'aborted'))
    return {
      headline: `${revisionText({ revision })} was aborted, and waits for someone to retry it or to release another`,
      causes: isStored ? [readAbort(w.status).cause ?? 'someone aborted the update'] : [],
      since: parseTime(abortedAt),
    };
  return isStored ? storedWords(scene) : { headline: `waiting for ${waitingFor}` };
}

export function whyOf(scene: Scene, explanation: Explanation, timeline: readonly Stage[]): Why {
  const { namespace, causes = [], next, warnings = [], notes, advice = [] } = explanation;
  const sentence = (text: string) => asSentence(inScreensWords(scene, timeline, text));
  const { headline, causes: stored = [], since = explanation.since } = wordsOf(scene, explanation);
  return {
    headline: sentence(headline),
    since,
    causes: [...stored, ...causes].slice(0, SHOWN.causes).map(sentence),
    next: next && { what: sentence(next.what), at: next.at },
    notes: [...warnings, ...notes].slice(0, SHOWN.causes).map(sentence),
    // Each of Glidepath's own commands that it can advise has a button.
    advice: advice.flatMap(({ purpose, program, args, allNamespaces }) =>
      program ? [{ purpose, command: `${program} ${args}${allNamespaces ? '' : ` -n ${namespace}`}` }] : [],
    ),
  };
}
