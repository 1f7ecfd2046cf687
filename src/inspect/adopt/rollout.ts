/** The Rollout that takes a Deployment's place. */
import { DEPLOYMENTS, ROLLOUTS } from '../../api/resources.js';
import type { Commented } from '../../routers/common/adoption.js';
import type { App } from './app.js';
import type { Gates } from './gates/subject.js';

export const FIRST_WEIGHT = 20;

/** Both kinds have the same default, which needs no line. */
const unless = <T>(usual: T, value: T | undefined) => (value === usual ? undefined : value);

export function rolloutFor(app: App, gates?: Gates): Commented {
  const { name, namespace } = app.survey.workload.object.metadata;
  const { spec } = app.deployment;
  const { strategy, course } = app.strategy === 'canary' ? canary(app, gates) : blueGreen(app, gates);
  const size = app.scaling.isAutomatic ? ' It has no replicas, as an autoscaler sets them.' : '';
  return {
    comment: `Runs the pod template of Deployment ${name}, and scales that to 0 once its own pods are all available.${size} ${course}`,
    object: {
      apiVersion: ROLLOUTS.apiVersion,
      kind: ROLLOUTS.kind,
      metadata: { name, namespace },
      spec: {
        // Left out, it becomes the size that the Deployment has at that moment.
        replicas: app.scaling.isAutomatic ? undefined : spec.replicas,
        // `progressively` would shrink the Deployment while an HPA still grows it back.
        workloadRef: {
          apiVersion: DEPLOYMENTS.apiVersion,
          kind: DEPLOYMENTS.kind,
          name,
          scaleDown: 'onsuccess',
        },
        minReadySeconds: unless(0, spec.minReadySeconds),
        revisionHistoryLimit: unless(10, spec.revisionHistoryLimit),
        progressDeadlineSeconds: unless(600, spec.progressDeadlineSeconds),
        progressDeadlineAbort: gates && true,
        strategy,
      },
    },
  };
}

function canary({ deployment, traffic: { steered, routing } }: App, gates?: Gates) {
  const { maxSurge, maxUnavailable } = deployment.spec.strategy?.rollingUpdate ?? {};
  const steps = gates
    ? [FIRST_WEIGHT, 50].flatMap(setWeight => [{ setWeight }, { analysis: gates.analysis }])
    : [{ setWeight: FIRST_WEIGHT }, { pause: {} }];
  // Behind a router stable keeps its full size, so the bounds of a rolling update mean something else.
  const how = steered
    ? {
        stableService: steered.stable.name,
        canaryService: steered.twin.metadata.name,
        trafficRouting: routing?.trafficRouting,
      }
    : { maxSurge: unless('25%', maxSurge), maxUnavailable: unless('25%', maxUnavailable) };
  const share = steered ? 'the requests' : 'the pods';
  return {
    strategy: { canary: { ...how, steps } },
    course: gates
      ? `A new revision is measured with ${FIRST_WEIGHT}% and 50% of ${share}, and then promoted. If it fails, it is aborted.`
      : `A new revision gets ${FIRST_WEIGHT}% of ${share}, and waits for a promote.`,
  };
}

function blueGreen({ traffic: { steered } }: App, gates?: Gates) {
  const services = { activeService: steered?.stable.name, previewService: steered?.twin.metadata.name };
  // A preview has no requests to measure.
  const gate = gates ? { postPromotionAnalysis: gates.analysis } : { autoPromotionEnabled: false };
  return {
    strategy: { blueGreen: { ...services, ...gate } },
    course: gates
      ? 'A new revision gets all requests once its pods are up, and is measured. If it fails, they return to the old pods.'
      : 'A new revision comes up beside the old one, and waits for a promote.',
  };
}
