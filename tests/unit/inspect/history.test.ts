import { deployerOf } from '../../../src/api/deployers.js';
import { labelOf } from '../../../src/api/kinds/release-record.js';
import { ROLLOUTS } from '../../../src/api/resources.js';
import { timestamp } from '../../../src/api/time.js';
import { revertAdvice } from '../../../src/inspect/commands/revert.js';
import { fleetFigures } from '../../../src/inspect/history/figures.js';
import { beyondLimit } from '../../../src/reconcile/history/writes.js';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const NOW = Date.UTC(2030, 0, 31);

/** Each attempt is `[hours ago, pod hash, outcome, more]`. */
const recordsOf = (rollout, attempts) =>
  attempts.map(([hoursAgo, podHash, outcome, more], index) => {
    const at = timestamp(NOW - hoursAgo * HOUR);
    const times = { startedAt: at, endedAt: outcome && at };
    const record = {
      rollout,
      sequence: index + 1,
      podHash,
      outcome,
      replaces: { podHash: '?' },
      ...times,
      ...more,
    };
    return { metadata: { namespace: 'shop' }, record };
  });
const figures = (records, days = 30) => fleetFigures(records, NOW - days * DAY, NOW);

describe('the figures of a fleet', () => {
  const web = recordsOf('web', [
    [336, 'a', 'Succeeded'],
    [100, 'b', 'Aborted'],
    [99, 'b', 'Aborted'],
    [98, 'a', 'Succeeded', { rollbackTo: 1, replaces: undefined }],
    [96, 'c', 'Succeeded'],
    [94, 'a', 'Succeeded', { rollbackTo: 3, replaces: { podHash: 'c' } }],
    [1, 'd', undefined],
  ]);

  test('count an abort apart from a rollback, and neither as a release', () => {
    expect(figures(web).rollouts).toEqual([
      {
        namespace: 'shop',
        name: 'web',
        attempts: 4,
        releases: 2,
        releasesPerWeek: 1,
        aborts: 2,
        abortRate: 0.5,
        secondsToFix: 4 * 3600,
        rollbacks: 1,
        secondsToRecover: 2 * 3600,
      },
    ]);
  });

  test('cover only the period, and leave out a Rollout that had no attempt in it', () => {
    const old = recordsOf('old', [[400, 'a', 'Succeeded']]);
    expect(figures([...web, ...old], 7)).toMatchObject({
      rollouts: [{ name: 'web' }],
      total: { releases: 1, releasesPerWeek: 1 },
    });
  });

  test("give a busy Rollout's frequency over the time that its kept records cover", () => {
    const busy = recordsOf(
      'busy',
      Array.from({ length: 20 }, (_, at) => [48 - 2 * at, `h${at}`, 'Succeeded']),
    );
    expect(figures([...busy, ...web]).total).toMatchObject({ releases: 22, releasesPerWeek: 71 });
  });

  test('leave out a record that only holds the commands given to an older revision', () => {
    expect(figures(recordsOf('web', [[1, 'a', 'Succeeded', { startedAt: undefined }]])).rollouts).toEqual([]);
  });
});

test('two long names that begin alike get labels of their own', () => {
  const labels = ['a', 'b'].map(end => labelOf(`${'web.'.repeat(50)}${end}`));
  expect(labels[0]).not.toBe(labels[1]);
  expect(labels[0]).toMatch(/^[a-z\d][a-z\d.-]{61}[a-z\d]$/);
});

test("a namespace keeps the newest 200 records of deleted Rollouts, and all of a live one's", () => {
  const records = Array.from({ length: 204 }, (_, at) => ({
    metadata: {
      name: `r${at}`,
      creationTimestamp: timestamp(NOW + at * HOUR),
      labels: { 'glidepath.dev/rollout': `web-${at}` },
    },
  }));
  expect(beyondLimit(records, ['web-0', 'web-9']).map(({ metadata }) => metadata.name)).toEqual(['r2', 'r1']);
});

describe('the advice after a rollback', () => {
  const HELM = { 'meta.helm.sh/release-name': 'shop' };
  const source = metadata => ({
    resource: ROLLOUTS,
    metadata: {
      namespace: 'prod',
      name: 'web',
      labels: {},
      annotations: {},
      managers: [],
      appliers: [],
      ...metadata,
    },
  });
  const revision = (number: number) => ({
    revision: number,
    images: [`web:${number}`],
    metadata: { annotations: {} },
  });
  const way = { from: revision(4), to: revision(2) };

  test.each([
    [
      { annotations: { ...HELM, 'argocd.argoproj.io/tracking-id': 'shop:argoproj.io/Rollout:prod/web' } },
      /^Argo CD's Application "shop" deploys Rollout web\. Revert in Git .*revision 2, with web:2.*next sync/,
    ],
    [
      { managers: ['argocd-controller'], labels: { 'app.kubernetes.io/instance': 'shop' } },
      /^Argo CD's Application "shop"/,
    ],
    [{ annotations: HELM, labels: { 'helm.toolkit.fluxcd.io/name': 'shop' } }, /^Flux's HelmRelease "shop"/],
    [{ labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } }, /^Flux's Kustomization "apps"/],
    [{ annotations: HELM }, /^Helm's release "shop".*helm rollback shop -n prod/],
  ])('names the owner of a Rollout with %j', (metadata, expected) => {
    expect(revertAdvice(source(metadata), way)).toMatch(expected);
  });

  test('is left out for a Rollout that only has the label which charts set', () => {
    expect(deployerOf(source({ labels: { 'app.kubernetes.io/instance': 'shop' } }))).toBeUndefined();
  });
});
