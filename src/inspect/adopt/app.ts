/** An app that can be adopted: its Deployment, and all that has to move with it. */
import * as E from 'fp-ts/lib/Either.js';
import { adoptable, podLabelsOf, type Deployment } from './deployment.js';
import type { Subject } from './gates/subject.js';
import { scalingOf, type Scaling } from './scalers.js';
import { servicesOf, type AppService } from './services.js';
import type { Survey } from './survey.js';
import { trafficOf, type Choices, type Traffic } from './traffic.js';

export interface App {
  readonly survey: Survey;
  readonly strategy: Choices['strategy'];
  readonly deployment: Deployment;
  readonly services: readonly AppService[];
  readonly traffic: Traffic;
  readonly scaling: Scaling;
}

/** Otherwise it says what stands in the way, or which flag would settle a doubt. */
export function appOf(survey: Survey, choices: Choices): E.Either<string, App> {
  const deployment = adoptable(survey);
  if (E.isLeft(deployment)) return deployment;
  const scaling = scalingOf(survey);
  if (E.isLeft(scaling)) return scaling;
  const services = servicesOf(survey, podLabelsOf(deployment.right));
  const traffic = trafficOf(survey, services, choices);
  if (E.isLeft(traffic)) return traffic;
  return E.right({
    survey,
    strategy: choices.strategy,
    deployment: deployment.right,
    services,
    traffic: traffic.right,
    scaling: scaling.right,
  });
}

export const subjectOf = ({ survey, strategy, services, traffic: { routed, routing } }: App): Subject => ({
  name: survey.workload.object.metadata.name,
  namespace: survey.namespace,
  strategy,
  workload: survey.workload.object,
  services: services.map(({ object }) => object),
  routed: routed && {
    ...routed,
    changed: routing?.changed.map(({ object }) => object) ?? [],
    added: routing?.added.map(({ object }) => object) ?? [],
  },
});
