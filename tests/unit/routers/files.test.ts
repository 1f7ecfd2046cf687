import { readFileSync } from 'node:fs';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { lint } from '../../../src/inspect/lint/index.js';
import { playRelease } from '../../../src/simulation/release/play.js';

/** An example, whose files name no namespace, with one piece of text replaced throughout. */
function example(name, text, replacement) {
  const original = readFileSync(`examples/${name}.yaml`, 'utf8');
  expect(original).toMatch(text);
  return parseManifests(Buffer.from(original.replaceAll(text, replacement)), 'test.yaml').manifests;
}

test.each([
  ['istio', /host: web$/gm, 'host: web.shop.svc.cluster.local'],
  ['ambassador', /service: web-stable/g, 'service: web-stable.shop'],
])(
  'a file for %s that has no namespace, and whose route spells one out, passes lint and simulate',
  (name, text, replacement) => {
    const documents = example(name, text, replacement);
    expect(lint({ manifests: documents, faults: [] })).toEqual([]);
    expect(playRelease(documents[0], documents, { promoteAfterMs: 1000 })).toMatchObject({
      phase: 'Healthy',
    });
  },
);
