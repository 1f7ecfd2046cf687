/**
 * Argo CD reads a Rollout's pod spec into Go's types. Under `RespectIgnoreDifferences=true` it takes whatever that
 * changes for an ignored difference, and syncs the live `containers` in place of Git's, so a new image never
 * arrives. A pod spec that is stored in Go's form leaves it nothing to ignore.
 */
import * as t from 'io-ts';
import { isTrackedByArgoCd } from '../../../api/deployers.js';
import { inGoForm } from '../../../api/hash/index.js';
import { POD_SPEC_MANAGER, TEMPLATE_HASH } from '../../../api/names.js';
import { targetId, targetOf } from '../../../api/object.js';
import { ROLLOUTS } from '../../../api/resources.js';
import { isObject } from '../../../api/schema/codec.js';
import { memoize } from '../../../dsl/memoize.js';
import { giveUpFields, guardedPatch, pointer, set, test } from '../../../dsl/writes.js';
import { afterReading, firstOf, readRollout, rule, send, type Change } from '../world/language.js';
import type { World } from '../world/world.js';

const POD_SPEC = '/spec/template/spec';
const goFormOf = memoize((spec: object) => inGoForm(spec) ?? false);

export const argoCdForm = firstOf(
  rule('give-back-pod-spec', {
    isBookkeeping: true,
    when: w => w.rollout.metadata.managers.includes(POD_SPEC_MANAGER),
    because: () => "the pod spec is the user's",
    then: w => afterReading(w, [readRollout(w)], giveBack(w)),
  }),
  rule('put-pod-spec-in-go-form', {
    isBookkeeping: true,
    when: w => {
      const podSpec = w.spec.template?.spec;
      return podSpec && isTrackedByArgoCd(w.rollout) && !isMatchUnrecorded(w) && goFormOf(podSpec);
    },
    because: () => 'Argo CD may sync no change to a pod spec that is in another form than its own',
    then: (w, form) => {
      const operations = [test(POD_SPEC, w.spec.template?.spec), set(POD_SPEC, form)];
      return [send(guardedPatch(ROLLOUTS, w.rollout, POD_SPEC_MANAGER, operations))];
    },
  }),
);

/** An inherited ReplicaSet may be known only by a status that is up to date, which a new generation would end. */
const isMatchUnrecorded = ({ desired, isValid }: World): boolean =>
  isValid && desired !== undefined && !(TEMPLATE_HASH in desired.metadata.annotations);

const Entry = t.partial({ manager: t.string, operation: t.string, fieldsV1: t.UnknownRecord });
const Live = t.type({ metadata: t.type({ managedFields: t.array(Entry) }) });

/** A server-side apply removes only what its manager owns, so the fields return to the one that applies the spec. */
function giveBack({ observed, rollout }: World): Change[] {
  const [live] = observed.memory.replies[targetId(targetOf(ROLLOUTS, rollout))] ?? [];
  const entries = Live.is(live) ? live.metadata.managedFields : [];
  const ours = entries.find(({ manager }) => manager === POD_SPEC_MANAGER);
  const heir = entries.findLastIndex(
    ({ operation, fieldsV1 }) =>
      operation === 'Apply' && isObject(fieldsV1?.['f:spec']) && 'f:template' in fieldsV1['f:spec'],
  );
  const path = pointer('metadata', 'managedFields', heir, 'fieldsV1');
  const theirs = entries[heir]?.fieldsV1;
  const handOver = theirs ? [test(path, theirs), set(path, union(theirs, ours?.fieldsV1))] : [];
  return giveUpFields(ROLLOUTS, rollout, POD_SPEC_MANAGER, handOver).map(write => send(write));
}

function union(a: unknown, b: unknown): unknown {
  if (!isObject(a) || !isObject(b)) return a ?? b;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map(key => [key, union(a[key], b[key])]));
}
