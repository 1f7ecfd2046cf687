import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { decode } from '../../../src/api/decode.js';
import { podHashes, podSpecDigest, stepHashes } from '../../../src/api/hash/index.js';
import { parseQuantity } from '../../../src/api/hash/quantity.js';
import { PodTemplate } from '../../../src/api/schema/pod.js';
import { CanaryStrategy } from '../../../src/api/schema/rollout.js';
import { parseDuration, timestamp } from '../../../src/api/time.js';
import { mutateJson, mutateText, words } from '../mutate.js';
import { clearError, outcomeOf, type Target } from '../target.js';

const fixture = name => parse(readFileSync(`tests/unit/api/fixtures/${name}.yaml`, 'utf8'));
const [POD_SPEC, STEPS] = [fixture('pod-spec-defaulted'), fixture('steps')];

export const hashes: Target<{ spec; steps }> = {
  make: dice => ({
    spec: mutateJson(dice, mutateJson(dice, POD_SPEC)),
    steps: mutateJson(dice, STEPS, CanaryStrategy.schema.properties.steps),
  }),
  run({ spec, steps }) {
    if (outcomeOf(decode(CanaryStrategy, { steps })) === 'result') stepHashes(steps);
    if (outcomeOf(decode(PodTemplate, { spec })) === 'error') return 'error';
    podSpecDigest(spec);
    const { left } = podHashes({ spec }, 1);
    return left ? clearError(left.message) : 'result';
  },
};

const AMOUNTS = words('1h30m 1.5s 300ms -2us 0 500m 1.5Gi 1e3 +0.001E-9 007k');

/** Durations and quantities. */
export const amounts: Target<string> = {
  make: dice => mutateText(dice, dice.oneOf(...AMOUNTS), 100_000),
  run(text) {
    const [duration, quantity] = [parseDuration(text), parseQuantity(text)];
    // The rules add durations to the time, and write the sum.
    if (duration !== undefined) timestamp(Date.UTC(2030, 0, 1) + duration);
    return duration === undefined && !quantity ? 'error' : 'result';
  },
};
