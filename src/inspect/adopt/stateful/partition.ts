/** Whether the manifest that a StatefulSet comes from has a partition, which each apply would then put back. */
import * as t from 'io-ts';
import { valueAt } from '../../../simulation/json.js';
import { lastApplied } from '../authored.js';
import type { Found } from '../survey.js';

const PATH = ['spec', 'updateStrategy', 'rollingUpdate', 'partition'];
export const PARTITION = PATH.join('.');

const Managers = t.array(t.partial({ operation: t.string, fieldsV1: t.unknown }));

/** Undefined if that cannot be told: the server fills in 0, and credits it to any writer that does not apply. */
export function declaresPartition({ raw, isLive }: Found): boolean | undefined {
  const isIn = (manifest: unknown) => typeof valueAt(manifest, PATH) === 'number';
  if (!isLive) return isIn(raw);
  const managers = valueAt(raw, ['metadata', 'managedFields']);
  const applied = lastApplied(raw);
  const field = PATH.map(key => `f:${key}`);
  const answers = [
    ...(applied === undefined ? [] : [isIn(applied)]),
    ...(Managers.is(managers) ? managers : [])
      .filter(
        ({ operation, fieldsV1 }) => operation === 'Apply' && valueAt(fieldsV1, ['f:spec', 'f:template']),
      )
      .map(({ fieldsV1 }) => valueAt(fieldsV1, field) !== undefined),
  ];
  return answers.length > 0 ? answers.includes(true) : undefined;
}
