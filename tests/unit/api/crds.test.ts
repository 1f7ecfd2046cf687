import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { crds } from '../../../src/api/crds.js';

const versionOf = kind => crds().find(crd => crd.spec.names.kind === kind).spec.versions[0];

function* fieldsOf(schema, path) {
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    yield [`${path}.${key}`, field];
    yield* fieldsOf(field.items ?? field.additionalProperties ?? field, `${path}.${key}`);
  }
}

test('crds/ is what the codecs generate (if not, run `npm run generate`)', () => {
  const stored = readdirSync('crds').map(file => [
    file,
    parse(readFileSync(`crds/${file}`, 'utf8'), { version: '1.1' }),
  ]);
  const generated = crds().map(crd => [`${crd.spec.names.plural}.yaml`, crd]);
  expect(Object.fromEntries(stored)).toEqual(Object.fromEntries(generated));
});

test('kubectl explain has a description for every field', () => {
  const undescribed = crds().flatMap(({ spec }) =>
    [...fieldsOf(spec.versions[0].schema.openAPIV3Schema, spec.names.kind)]
      .filter(([path, field]) => !field.description && path !== `${spec.names.kind}.metadata`)
      .map(([path]) => path),
  );
  expect(undescribed).toEqual([]);
});

test('each CRD fits the 256 KiB annotation that a client-side apply writes', () => {
  for (const crd of crds()) expect(JSON.stringify(crd).length).toBeLessThan(256 * 1024);
});

test('only a Rollout has the status and scale subresources', () => {
  const withSubresources = crds().filter(crd => crd.spec.versions[0].subresources);
  expect(withSubresources.map(crd => crd.spec.names.kind)).toEqual(['Rollout']);
  expect(Object.keys(versionOf('Rollout').subresources)).toEqual(['status', 'scale']);
});

test('spec.replicas has no default, which would shrink an autoscaled Rollout when the field is dropped', () => {
  expect(versionOf('Rollout').schema.openAPIV3Schema.properties.spec.properties.replicas).not.toHaveProperty(
    'default',
  );
});

test('the fields that Go clients leave null are nullable, so that server-side apply takes them', () => {
  const nullable = [...fieldsOf(versionOf('Rollout').schema.openAPIV3Schema, '')].filter(
    ([, field]) => field.nullable,
  );
  expect(nullable.map(([path]) => path)).toEqual(
    expect.arrayContaining([
      '.spec.selector',
      '.spec.template.metadata.creationTimestamp',
      '.status.pauseConditions.startTime',
    ]),
  );
});
