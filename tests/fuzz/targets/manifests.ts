import { stringify, parseAllDocuments } from 'yaml';
import { lint } from '../../../src/inspect/lint/index.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { EXAMPLES } from '../examples.js';
import { mutateJson, mutateText, toJson } from '../mutate.js';
import { outcomeOfAll, type Target } from '../target.js';

const DOCUMENTS = EXAMPLES.flatMap(text => parseAllDocuments(text).map(document => document.toJS()));

/** Anchors, each of which repeats or merges the one before it. */
function aliases(dice): string {
  const shape = dice.oneOf(
    name => `[${name}, ${name}]`,
    name => `{<<: [${name}, ${name}]}`,
    name => `{a: ${name}}`,
  );
  const lines = Array.from(
    { length: dice.oneOf(3, 30, 300) },
    (_, i) => `a${i + 1}: &a${i + 1} ${shape(`*a${i}`)}`,
  );
  return `a0: &a0 {__proto__: 1}\n${lines.join('\n')}\n`;
}

export const yamlText = (dice, value): string =>
  dice.either(
    () => toJson(mutateJson(dice, value)),
    () => toJson(mutateJson(dice, value)),
    () => mutateText(dice, stringify(value)),
    () => (dice.chance(1 / 5) ? aliases(dice) : '') + stringify(value),
  );

/** The manifest reader, and `lint` on what it reads. */
export const manifests: Target<{ text: string; encoding: BufferEncoding }> = {
  make: dice => ({
    text: dice.chance(1 / 3)
      ? mutateText(dice, dice.oneOf(...EXAMPLES))
      : yamlText(dice, dice.oneOf(...DOCUMENTS)),
    encoding: dice.chance(1 / 10) ? dice.oneOf('utf16le', 'latin1') : 'utf8',
  }),
  run({ text, encoding }) {
    const reading = parseManifests(Buffer.from(text, encoding), 'file.yaml');
    outcomeOfAll(lint(reading).map(({ message }) => message));
    return outcomeOfAll(reading.faults.map(({ message }) => message));
  },
};
