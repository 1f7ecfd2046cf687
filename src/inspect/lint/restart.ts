/** The spare pod of a restart, told before anyone asks for one. */
import { mayGoDown } from '../../reconcile/rollout/pods/spare-pod.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { valueAt } from '../../simulation/json.js';
import { warning, type Warning } from './problem.js';
import type { FileView } from './view.js';

export const restartsWithSpare = (w: World): boolean => w.replicas === 1 && !w.stateful && !mayGoDown(w);

const optOut = ({ strategy }: World): string =>
  `if it cannot run twice, set ${strategy.kind === 'canary' ? 'maxSurge: 0 and maxUnavailable: 1' : 'maxUnavailable: 100%'}, and accept the downtime`;

const listAt = (value: unknown, path: string[]): unknown[] => [valueAt(value, path) ?? []].flat();

export function claimWarnings(w: World, files: FileView): Warning[] {
  // Without `replicas`, an autoscaler sets the size.
  if (!restartsWithSpare(w) || (w.spec.replicas === undefined && w.observed.hpa)) return [];
  return listAt(w.template?.pods, ['spec', 'volumes']).flatMap(volume => {
    const name = valueAt(volume, ['persistentVolumeClaim', 'claimName']);
    if (typeof name !== 'string') return [];
    const modes = files
      .named('PersistentVolumeClaim', w.rollout.metadata.namespace, name)
      .flatMap(({ object }) => listAt(object, ['spec', 'accessModes']).map(String));
    const [mode] = modes;
    if (!mode || !modes.every(each => each.startsWith('ReadWriteOnce'))) return [];
    const where = mode === 'ReadWriteOnce' ? ' on another node' : '';
    const message = `a restart waits for a second pod, which cannot mount the ${mode} claim "${name}"${where}`;
    return warning('spec.replicas', message, optOut(w));
  });
}

/** Argo Rollouts evicts the only pod. Only a takeover is told. */
export const spareNotes = (w: World): string[] =>
  restartsWithSpare(w)
    ? [`a restart will start a second pod before it evicts the only one; ${optOut(w)}`]
    : [];
