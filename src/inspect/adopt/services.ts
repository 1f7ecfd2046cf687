/** The Services that select an app's pods, and the one that is added beside them. */
import * as t from 'io-ts';
import { sameJson } from '../../api/json.js';
import { MANAGED_BY } from '../../api/names.js';
import type { Labels } from '../../api/object.js';
import { SERVICES } from '../../api/resources.js';
import { integerOrText, isObject } from '../../api/schema/codec.js';
import { selects } from '../../api/selector.js';
import type { Authored } from '../../routers/common/adoption.js';
import { valueAt } from '../../simulation/json.js';
import { neighbours, WORKLOADS, type Found, type Survey } from './survey.js';
import { allOf, titleOf } from './words.js';

const labels = t.record(t.string, t.string);

const Spec = t.intersection([
  t.type({ selector: labels }),
  t.partial({
    type: t.string,
    clusterIP: t.string,
    ports: t.array(
      t.partial({
        name: t.string,
        port: t.number,
        targetPort: integerOrText(),
        protocol: t.string,
        appProtocol: t.string,
      }),
    ),
  }),
]);

export interface AppService extends Found {
  readonly name: string;
  readonly spec: t.TypeOf<typeof Spec>;
  /** Why a Rollout must not point it at one revision. */
  readonly objection?: string;
}

export type Role = 'canary' | 'preview';

/** Without those that an earlier run of `adopt` has added. */
export function servicesOf(survey: Survey, podLabels: Labels): AppService[] {
  const others = neighbours(survey, ...WORKLOADS).filter(each => each !== survey.workload);
  const services = neighbours(survey, SERVICES).flatMap((found): AppService[] => {
    const { spec, metadata } = found.object;
    if (!Spec.is(spec) || spec.type === 'ExternalName' || Object.keys(spec.selector).length === 0) return [];
    const isSelected = (pods: unknown) => labels.is(pods) && selects({ matchLabels: spec.selector }, pods);
    if (!isSelected(podLabels)) return [];
    const sharers = others
      .filter(({ object }) => isSelected(valueAt(object, ['spec', 'template', 'metadata', 'labels'])))
      .map(({ object }) => titleOf(object));
    const keeper = metadata.annotations?.[MANAGED_BY];
    const objection = [
      sharers.length > 0 && `also selects the pods of ${allOf(sharers)}, which would lose their traffic`,
      keeper && `is managed by Rollout ${keeper}`,
      found.owner && `is controlled by ${found.owner.kind} ${found.owner.name}, which would undo that`,
    ].find(Boolean);
    return [{ ...found, name: metadata.name, spec, objection: objection || undefined }];
  });
  return services.filter(
    ({ object }) =>
      !services.some(stable => isTwin(object, stable, 'canary') || isTwin(object, stable, 'preview')),
  );
}

export const isForMetrics = ({ name, spec: { ports = [] } }: AppService): boolean =>
  name.endsWith('-metrics') ||
  (ports.length > 0 && ports.every(port => /metrics|prometheus|telemetry|monitoring/.test(port.name ?? '')));

const isForWebhooks = ({ name }: AppService) => /-(admission|webhook)$/.test(name);
const isHeadless = ({ spec }: AppService) => spec.clusterIP === 'None';

/** Those that people's requests are likely to go through. */
export function likeliest(services: readonly AppService[]): readonly AppService[] {
  return [isForMetrics, isForWebhooks, isHeadless].reduce((rest, isUnlikely) => {
    const likely = rest.filter(service => !isUnlikely(service));
    return likely.length > 0 ? likely : rest;
  }, services);
}

/** These tell a proxy how to talk to the pods. The rest are about owners, addresses and names, and must not be copied. */
const ABOUT_THE_PODS =
  /^(traefik\.ingress\.kubernetes\.io\/service\.|alb\.ingress\.kubernetes\.io\/(healthcheck-|(un)?healthy-threshold-count|success-codes|backend-protocol|target-type|target-group-attributes)|projectcontour\.io\/upstream-protocol\.|konghq\.com\/protocol$|k8s\.apisix\.apache\.org\/upstream-scheme$)/;

function twinNamed(name: string, { object, spec }: AppService): Authored {
  const { namespace, annotations = {} } = object.metadata;
  const kept = Object.entries(annotations).filter(([key]) => ABOUT_THE_PODS.test(key));
  const ports = spec.ports?.map(({ name, port, targetPort, protocol, appProtocol }) => ({
    name,
    port,
    targetPort: targetPort === port ? undefined : targetPort,
    protocol: protocol === 'TCP' ? undefined : protocol,
    appProtocol,
  }));
  return {
    apiVersion: SERVICES.apiVersion,
    kind: SERVICES.kind,
    metadata: { name, namespace, annotations: kept.length > 0 ? Object.fromEntries(kept) : undefined },
    spec: { selector: spec.selector, ports },
  };
}

function nameFor({ name }: AppService, role: Role, attempt: number): string {
  const suffix = attempt > 1 ? `-${role}-${attempt}` : `-${role}`;
  return name.slice(0, 63 - suffix.length).replace(/-+$/, '') + suffix;
}

function isTwin(other: Authored, stable: AppService, role: Role): boolean {
  const { metadata, spec } = other;
  const attempt = Number(/-(\d+)$/.exec(metadata.name)?.[1] ?? 1);
  if (other === stable.object || metadata.name !== nameFor(stable, role, attempt)) return false;
  if (
    !Spec.is(spec) ||
    !['ClusterIP', 'NodePort'].includes(spec.type ?? 'ClusterIP') ||
    spec.clusterIP === 'None'
  )
    return false;
  return sameJson(twinNamed('', { ...stable, spec }).spec, twinNamed('', stable).spec);
}

/** A plain Service with the same pods and ports, under the first name that is free or holds just that. */
export function twinOf(survey: Survey, stable: AppService, role: Role): Authored {
  const taken = new Map(neighbours(survey, SERVICES).map(({ object }) => [object.metadata.name, object]));
  for (let attempt = 1; ; attempt++) {
    const name = nameFor(stable, role, attempt);
    const holder = taken.get(name);
    if (!holder || isTwin(holder, stable, role)) return twinNamed(name, stable);
  }
}

export const onNodePorts = (twin: Authored): Authored => ({
  ...twin,
  spec: { type: 'NodePort', ...(isObject(twin.spec) && twin.spec) },
});
