import { stringify, parseAllDocuments } from 'yaml';
import { lint } from '../../../src/cli/lint/index.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { EXAMPLES } from '../examples.js';
import { mutateJson, mutateText, toJson } from '../mutate.js';
import { outcomeOfAll, type Target } from '../target.js';

const DOCUMENTS = EXAMPLES.flatMap(text => parseAllDocuments(text).map(document => document.toJS()));

/** Anchors, each of which repeats or merges the one before it. */
function aliases(random): string {
  const shape = random.pick([
    name => `[${name}, ${name}]`,
    name => `{<<: [${name}, ${name}]}`,
    name => `{a: ${name}}`,
  ]);
  const lines = Array.from(
    { length: random.pick([3, 30, 300]) },
    (_, i) => `a${i + 1}: &a${i + 1} ${shape(`*a${i}`)}`,
  );
  return `a0: &a0 {__proto__: 1}\n${lines.join('\n')}\n`;
}

export const yamlText = (random, value): string =>
  random.either(
    () => toJson(mutateJson(random, value)),
    () => toJson(mutateJson(random, value)),
    () => mutateText(random, stringify(value)),
    () => (random.oneIn(5) ? aliases(random) : '') + stringify(value),
  );

/** The manifest reader, and `lint` on what it reads. */
export const manifests: Target<{ text: string; encoding: BufferEncoding }> = {
  make: random => ({
    text: random.oneIn(3)
      ? mutateText(random, random.pick(EXAMPLES))
      : yamlText(random, random.pick(DOCUMENTS)),
    encoding: random.oneIn(10) ? random.pick(['utf16le', 'latin1']) : 'utf8',
  }),
  run({ text, encoding }) {
    const reading = parseManifests(Buffer.from(text, encoding), 'file.yaml');
    outcomeOfAll(lint(reading).map(({ message }) => message));
    return outcomeOfAll(reading.faults.map(({ message }) => message));
  },
};
