/** Manifests that are valid, and known to cause incidents. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { Rollouts } from '../../api/kinds/rollout.js';
import { Services } from '../../api/kinds/service.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { placeOf, type Finding, type Manifest } from '../../api/manifest.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { ROLLOUTS } from '../../api/resources.js';
import { namedServices } from '../../reconcile/rollout/world/observe.js';
import { locate, warning } from './problem.js';
import { nearest } from '../../api/spelling.js';
import { statefulTraps } from './stateful.js';
import { asStored, type FileView } from './view.js';

const Scaler = t.type({
  spec: t.type({
    scaleTargetRef: t.intersection([
      t.type({ name: t.string }),
      t.partial({ kind: t.string, apiVersion: t.string }),
    ]),
  }),
});
const byTarget = ({ object }: Manifest) => (Scaler.is(object) ? object.spec.scaleTargetRef.name : undefined);
/** The output of `kubectl get` rightly holds what controllers wrote. */
const Live = t.type({ metadata: t.type({ uid: t.string }) });

/** In one file the last of a name wins, as when it is applied. */
const lastOfEach = (manifests: readonly Manifest[]) => [
  ...new Map(
    manifests.map(each => [`${each.at().file} ${each.namespace ?? ''}/${each.name}`, each]),
  ).values(),
];

const warn = (manifest: Manifest, field: string, message: string, fix: string) =>
  locate(manifest, [warning(field, message, fix)]);

export function trapsOf(manifest: Manifest, files: FileView): Finding[] {
  const stored = asStored(Rollouts, manifest);
  if (E.isLeft(stored)) return [];
  const { spec, metadata } = stored.right;
  const { name, namespace } = metadata;
  const { workloadRef, strategy: { blueGreen } = {} } = spec;
  const isInGit = !Live.is(manifest.object);
  const findings: Finding[] = [];

  const aims = ['HorizontalPodAutoscaler', 'ScaledObject']
    .flatMap(kind =>
      [...new Set([name, workloadRef?.name ?? name])].flatMap(target =>
        lastOfEach(files.filed(kind, namespace, byTarget, target)),
      ),
    )
    .flatMap(scaler => {
      if (!Scaler.is(scaler.object)) return [];
      const { kind = 'Deployment', apiVersion, name } = scaler.object.spec.scaleTargetRef;
      return { scaler, kind, apiVersion, name };
    });
  if (namesStatefulSet(spec)) return statefulTraps(manifest, aims, files);

  for (const { scaler, kind, apiVersion, name: target } of aims) {
    const scalesRollout = kind === 'Rollout' && target === name;
    if (scalesRollout && spec.replicas !== undefined && isInGit) {
      const message = `every sync resets the size that ${scaler.kind} "${scaler.name}" (${placeOf(scaler.at())}) chose`;
      findings.push(...warn(manifest, 'spec.replicas', message, 'remove spec.replicas'));
    }
    const isLeftBehind = target === name && files.named('Deployment', namespace, name).length === 0;
    const scalesDeployment = kind === 'Deployment' && (isLeftBehind || target === workloadRef?.name);
    const isMisspelt = target === name && kind !== 'Rollout' && nearest(kind, ['Rollout']) !== undefined;
    if (scalesDeployment || isMisspelt || (scalesRollout && apiVersion !== ROLLOUTS.apiVersion)) {
      const fix = `name apiVersion ${ROLLOUTS.apiVersion}, kind Rollout and name ${name}`;
      findings.push(...warn(scaler, 'spec.scaleTargetRef', `does not scale Rollout "${name}"`, fix));
    }
  }

  for (const { field, name: service } of isInGit ? namedServices(spec) : []) {
    if (!files.get(Services, namespace, service)?.hash) continue;
    const message = `Service "${service}" selects ${POD_HASH_LABEL}, so every sync sends traffic to that revision`;
    findings.push(...warn(manifest, field, message, "remove that label from the Service's selector"));
  }

  if (blueGreen?.autoPromotionEnabled === false && blueGreen.autoPromotionSeconds) {
    const field = 'spec.strategy.blueGreen.autoPromotionSeconds';
    findings.push(
      ...warn(manifest, field, 'has no effect while autoPromotionEnabled is false', 'remove one of the two'),
    );
  }
  return findings;
}
