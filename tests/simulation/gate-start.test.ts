import { CHECK, healthy, MINUTE } from './support/release.js';

const SPEC = {
  progressDeadlineSeconds: 60,
  progressDeadlineAbort: true,
  strategy: { canary: { steps: [{ analysis: CHECK }] } },
};

test("a controller that is away between naming a gate's run and making it does not time the update out", () => {
  const release = healthy(SPEC).setImage('web:2');
  const { cluster } = release;
  for (let sent = 0; sent < 20 && !release.status.canary.currentStepAnalysisRunStatus; sent++) {
    cluster.controller.deliver();
    cluster.controller.step();
  }
  expect([release.status.canary.currentStepAnalysisRunStatus?.name, release.runs]).toEqual([
    expect.any(String),
    [],
  ]);
  cluster.now += 2 * MINUTE;
  cluster.restartController();
  expect(release.run(2 * MINUTE).sizes).toEqual({ 'web:2': 4 });
});

test("an update whose gate's run is refused does time out", () => {
  const release = healthy(SPEC).refuse(({ target }) => target.resource.kind === 'AnalysisRun');
  expect(release.setImage('web:2').run(15 * MINUTE).status.message).toContain('timed out');
});
