/** The hashes that Argo Rollouts computes. Equal hashes let either controller take over from the other. */
import * as E from 'fp-ts/lib/Either.js';
import type { Problem } from '../problem.js';
import type { PodTemplate } from '../schema/pod.js';
import type { CanaryStep } from '../schema/rollout.js';
import { goJson } from './go-json.js';
import type { Layout } from './layout.js';
import { POD_LAYOUT, POD_LAYOUT_1_8 } from './pod-layout.js';
import { OLDER_STEP_LAYOUTS, STEP_LAYOUT } from './step-layout.js';

export interface Hashes {
  /** As Argo Rollouts 1.9 computes it. */
  readonly current: string;
  /** As earlier versions did, where that differs. */
  readonly older: string[];
}

/** Stand for the digits 0 to 9, so that a hash never spells a word. */
const SAFE_DIGITS = '456789bcdf';

/** 32-bit FNV-1a. */
function hash(text: string, collisionCount?: number): string {
  const salt = Buffer.alloc(collisionCount === undefined ? 0 : 8);
  if (collisionCount !== undefined) salt.writeUInt32LE(collisionCount >>> 0);
  const bytes = Buffer.concat([Buffer.from(text), salt]);
  let sum = 0x811c9dc5 | 0;
  for (let at = 0; at < bytes.length; at++) sum = Math.imul(sum ^ (bytes[at] ?? 0), 0x01000193);
  return String(sum >>> 0).replace(/\d/g, digit => SAFE_DIGITS.charAt(Number(digit)));
}

const templateJson = (layout: Layout, template: PodTemplate) =>
  goJson(layout, { shape: 'plain', name: 'PodTemplateSpec' }, template, 'spec.template');

/** Fails on the first value that is not of its field's type. */
export function podHashes(
  template: PodTemplate,
  collisionCount: number | undefined,
): E.Either<Problem, Hashes> {
  const { text, problems } = templateJson(POD_LAYOUT, template);
  if (problems[0]) return E.left(problems[0]);
  const older = templateJson(POD_LAYOUT_1_8, template).text;
  return E.right({
    current: hash(text, collisionCount),
    older: older === text ? [] : [hash(older, collisionCount)],
  });
}

/** The paths, from `spec.template`, of fields that Kubernetes 1.34 lacks: typing mistakes, or newer fields. */
export const unknownPodFields = (template: PodTemplate): string[] => [
  ...templateJson(POD_LAYOUT, template).unknownFields,
];

export function stepHashes(steps: readonly CanaryStep[] | undefined): Hashes {
  const hashAs = (layout: Layout) =>
    hash(goJson(layout, { shape: 'list', name: 'CanaryStep' }, steps, 'steps').text);
  const current = hashAs(STEP_LAYOUT);
  return { current, older: [...new Set(OLDER_STEP_LAYOUTS.map(hashAs))].filter(older => older !== current) };
}
