import { WEIGHTED_TEMPLATES } from '../../../api/names.js';
import { routersOf } from '../../../routers/index.js';
import { owns, type World } from './world.js';

const reportedServices = ({ rollout }: World): string[] =>
  (rollout?.status?.canary?.weights?.additional ?? []).map(({ serviceName = '' }) => serviceName);

/** The Services that the Rollout's routes may lead to. After a lost status that is any of ours, until it reports on them again. */
export function routedServices(w: World): string[] {
  const { spec, status } = w.rollout ?? {};
  const isUnreported = !status?.canary?.weights && routersOf(spec?.strategy?.canary).length > 0;
  return isUnreported
    ? w.services.filter(service => owns(w, service)).map(({ metadata }) => metadata.name)
    : reportedServices(w);
}

/** Until its weighted templates have their traffic, an Experiment would measure pods that nobody uses. */
export function trafficGap(w: World): string | undefined {
  // An orphan has no gate to pass, and nobody to give it traffic.
  if (w.status.availableAt || !w.experiment.metadata.controller) return undefined;
  const weighted = w.experiment.metadata.annotations[WEIGHTED_TEMPLATES]?.split(',') ?? [];
  const routed = w.rollout?.status?.canary?.weights?.verified === false ? [] : reportedServices(w);
  const { template, service } =
    w.groups.find(
      ({ template, service }) =>
        weighted.includes(template.name) && !(service && routed.includes(service.target.name)),
    ) ?? {};
  if (!template) return undefined;
  return service
    ? `waiting for the routes to send traffic to Service ${service.target.name}`
    : `template ${template.name} can get no traffic, as no container declares a port`;
}
