/**
 * The manual's YAML is linted as a user's would be. A fragment is first put where its top key belongs, so a new kind
 * of fragment needs a line in `PLACES`. The examples before a page's second heading are linted together.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { argo, linted, rollout } from '../inspect/support.js';

const PAGES = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter(name => name.endsWith('.md'))
  .sort();
/** These have no task that an example could show. */
const NEED_NO_EXAMPLE = ['README.md', 'promises.md', 'architecture.md', 'testing.md', 'limits.md'];
/** These begin with a heading for their first task, and the example is under that. */
const BEGIN_WITH_A_TASK = ['tutorial.md', 'runbook.md', 'history.md', 'gitops.md'];

const FENCE = /^( *)```(\w*)\n(.*?)^\1```$/gms;
const HERE_DOCUMENT = /<<'?(\w+)'?\n(apiVersion:.*?)^\1$/gms;

function blocksOf(page: string) {
  const text = readFileSync(`docs/${page}`, 'utf8');
  const prose = text.replace(FENCE, block => block.replace(/#/g, ' '));
  return [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: body, index }) => ({
    language,
    code: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
    line: text.slice(0, index).split('\n').length,
    headingsAbove: prose.slice(0, index).match(/^#+ /gm).length,
  }));
}

const yamlIn = ({ language, code }): string[] =>
  /^ya?ml$/.test(language) ? [code] : [...code.matchAll(HERE_DOCUMENT)].map(match => match[2]);

const SERVICES = { stableService: 'web-stable', canaryService: 'web-canary' };
const canary = (fields: object) => rollout({ strategy: { canary: fields } });
const metric = (fields: object) =>
  argo('AnalysisTemplate', 'example', {
    metrics: [{ name: 'example', provider: { web: { url: 'http://checker' } }, ...fields }],
  });
const notifications = (data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'argo-rollouts-notification-configmap' },
  data,
});

const PLACES: [RegExp, (fragment) => object][] = [
  [/^apiVersion$/, manifest => manifest],
  [/^metadata$/, ({ metadata, spec }) => rollout(spec, metadata)],
  [/^spec$/, ({ spec }) => rollout(spec)],
  [/^(strategy|progressDeadlineSeconds|rollbackWindow)$/, spec => rollout(spec)],
  [/^workloadRef$/, spec => rollout({ template: undefined, ...spec })],
  [/^steps$/, canary],
  [/^trafficRouting$/, fields => canary({ ...SERVICES, ...fields })],
  [/^(args|metrics)$/, spec => argo('AnalysisTemplate', 'example', spec)],
  [/^(provider|successCondition|failureCondition)$/, metric],
  [/^(service|template|trigger)\./, notifications],
];
const CHART_VALUES = parse(readFileSync('charts/glidepath/values.yaml', 'utf8'));
/** Parts of an Argo CD Application and of a kustomization, which only have to parse. */
const FOREIGN = /^(syncPolicy|ignoreDifferences|resources|patches)$/;

const isMap = value => value?.constructor === Object;
/** A map that the chart leaves empty takes any key. */
const unknownValues = (given: object, known: object, path = ''): string[] =>
  Object.entries(given).flatMap(([key, value]) => {
    if (!(key in known)) return [`the chart has no value ${path}${key}`];
    const isClosed = isMap(value) && isMap(known[key]) && Object.keys(known[key]).length > 0;
    return isClosed ? unknownValues(value, known[key], `${path}${key}.`) : [];
  });

/** An example may name an object that it does not show. Any other warning is a fault too. */
function faultsOf(texts: string[]): string[] {
  const faults: string[] = [];
  const manifests: object[] = [];
  for (const document of texts.flatMap(text => [...parseAllDocuments(text)])) {
    if (document.errors.length > 0) return document.errors.map(({ message }) => message);
    const example = document.toJS();
    const [key] = Object.keys(example);
    const place = PLACES.find(([pattern]) => pattern.test(key))?.[1];
    if (place) manifests.push(place(example));
    else if (key in CHART_VALUES) faults.push(...unknownValues(example, CHART_VALUES));
    else if (!FOREIGN.test(key)) faults.push(`no place is known for a fragment that begins with ${key}`);
  }
  const findings = manifests.length > 0 ? linted({ example: manifests }) : [];
  return [...faults, ...findings.filter(finding => !/ warning .* is not in these files/.test(finding))];
}

const EXAMPLES = PAGES.flatMap(page => {
  const blocks = blocksOf(page);
  return [
    blocks.filter(each => each.headingsAbove === 1),
    ...blocks.filter(each => each.headingsAbove > 1).map(each => [each]),
  ]
    .map(group => ({ place: `docs/${page}:${group[0]?.line}`, texts: group.flatMap(yamlIn) }))
    .filter(({ texts }) => texts.length > 0);
});

test.each(EXAMPLES)('the example at $place passes lint', ({ texts }) => {
  expect(faultsOf(texts)).toEqual([]);
});

test.each(PAGES.filter(page => !NEED_NO_EXAMPLE.includes(page)))('docs/%s opens with an example', page => {
  const [first] = blocksOf(page);
  expect(first?.headingsAbove).toBeLessThanOrEqual(BEGIN_WITH_A_TASK.includes(page) ? 2 : 1);
});

test.each([
  ['a misspelt step', 'steps: [{ setWieght: 20 }]', /unknown field/],
  ['a condition that does not parse', 'successCondition: result <', /successCondition/],
  ['a template with an unknown function', `template.a: "message: '{{ nope }}'"`, /nope/],
  ['a misspelt chart value', 'controller: { replicaz: 2 }', /no value controller.replicaz/],
  ['a fragment of no known kind', 'stepz: []', /no place/],
  [
    'a route that lacks the canary Service',
    `trafficRouting: { traefik: { weightedTraefikServiceName: web } }
---
{ apiVersion: traefik.io/v1alpha1, kind: TraefikService, metadata: { name: web },
  spec: { weighted: { services: [{ name: web-stable, port: 80, weight: 100 }] } } }`,
    /error .*web-canary/,
  ],
])('the check of examples finds %s', (_, text, fault) => {
  expect(faultsOf([text]).join('\n')).toMatch(fault);
});
