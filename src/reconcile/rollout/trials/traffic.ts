import { servicePorts } from '../../experiment/children.js';
import type { ExtraDestination } from '../../traffic/router.js';
import { currentStep } from '../canary/goal.js';
import type { World } from '../world.js';
import { dueTrials } from './due.js';

/** The weighted templates of the step's Experiment, for as long as it runs and they have pods. */
export function experimentDestinations(serving: World): ExtraDestination[] {
  const w = serving.update ?? serving;
  const { trial } = dueTrials(w).find(({ slot }) => slot === 'experiment') ?? {};
  if (trial?.phase !== 'Running' || trial.isEnding) return [];
  const experiment = w.observed.experiments.find(({ metadata }) => metadata.uid === trial.metadata.uid);
  return (experiment?.status?.templateStatuses ?? []).flatMap(
    ({ name, serviceName, podTemplateHash, availableReplicas }) => {
      const weight = currentStep(w)?.experiment?.templates.find(template => template.name === name)?.weight;
      const ports = experiment?.spec.templates
        .filter(template => template.name === name)
        .flatMap(servicePorts);
      const port = (ports?.find(candidate => candidate.name === 'http') ?? ports?.[0])?.port;
      return weight !== undefined && serviceName && podTemplateHash && availableReplicas > 0
        ? [{ serviceName, podTemplateHash, weight, port }]
        : [];
    },
  );
}
