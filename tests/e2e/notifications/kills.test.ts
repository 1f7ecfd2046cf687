import { waitFor } from '../support/index.js';
import { subscribe, subscribed, withSlack } from './support.js';

const NAMES = Array.from({ length: 25 }, (_, index) => `app-${index}`);
const REVISIONS = [2, 3, 4, 5];
const OUTAGES = [{ status: 503 }, { body: { ok: false, error: 'internal_error' } }];

withSlack(
  'over 100 releases with kills and a failing service, every end is told, and only a kill repeats one',
  async (cluster, slack) => {
    const steps = [{ pause: {} }];
    const ends = subscribe('on-rollout-completed', 'on-rollout-aborted');
    const annotations = index =>
      Object.fromEntries(Object.keys(ends).map(key => [key, `channel-${index % 5}`]));
    // With no pods, a release takes only the controller's own time.
    await cluster.apply(
      NAMES.map((name, index) =>
        subscribed(name, annotations(index), { replicas: 0, strategy: { canary: { steps } } }),
      ),
    );
    const expected = NAMES.map(name => `${name}: revision 1 is released`);
    const heard = () => slack.heard().map(text => text.replace(/ \(.*/, ''));
    const allTold = () =>
      waitFor(
        'every end',
        () => expect(expected.filter(text => !heard().includes(text))).toEqual([]) ?? true,
        120_000,
      );
    await allTold();

    /** For each kill, the messages that had been accepted and not yet recorded. */
    const windows = [];
    async function killAndNoteWindow() {
      await cluster.controller.kill();
      const rollouts = await cluster.list('Rollout');
      const unrecorded = rollouts.flatMap(({ metadata, status }) => {
        const told = Object.entries(JSON.parse(metadata.annotations['notified.glidepath.dev/told']));
        const isTold = (trigger, hash) =>
          told.some(([key, identity]) => key.startsWith(trigger) && identity.startsWith(hash));
        const revision = `revision ${metadata.annotations['rollout.argoproj.io/revision']}`;
        if (isTold(status.abortedAt ? 'on-rollout-aborted' : 'on-rollout-completed', status.currentPodHash))
          return [];
        return `${metadata.name}: ${status.abortedAt ? `the update to ${revision} was aborted` : `${revision} is released`}`;
      });
      windows.push(unrecorded);
      cluster.controller.start();
    }

    for (const revision of REVISIONS) {
      await Promise.all(NAMES.map(name => cluster.setImage(name, `web:${revision}`)));
      await waitFor('every pause', async () =>
        (await cluster.list('Rollout')).every(
          ({ metadata, status }) =>
            status.phase === 'Paused' && status.observedGeneration === String(metadata.generation),
        ),
      );
      const from = slack.requests.length;
      slack.answer = () => OUTAGES[slack.requests.length % 2];
      await Promise.all(
        NAMES.map((name, index) => {
          const aborts = (index + revision) % 4 === 0;
          expected.push(
            `${name}: ${aborts ? `the update to revision ${revision} was aborted` : `revision ${revision} is released`}`,
          );
          return aborts ? cluster.abort(name) : cluster.promote(name);
        }),
      );
      await waitFor('an attempt during the outage', () => slack.requests.length > from);
      await killAndNoteWindow();

      // The second kill comes as a message is accepted, so that its record cannot have been written.
      const before = slack.accepted().length;
      await new Promise((killed, failed) => {
        let killing;
        slack.answer = () => {
          if (slack.requests.length % 6 === 0) return { status: 429, headers: { 'retry-after': '1' } };
          if (slack.accepted().length >= before + 8) killing ??= killAndNoteWindow().then(killed, failed);
        };
      });
      await allTold();
    }
    await cluster.settle();

    const times = (texts, text) => texts.filter(other => other === text).length;
    expect(expected).toHaveLength(NAMES.length + 100);
    expect(new Set(heard())).toEqual(new Set(expected));
    expect(expected.filter(text => times(heard(), text) > 1 + times(windows.flat(), text))).toEqual([]);
    expect(heard().length).toBeGreaterThan(expected.length);
  },
  { timeoutMs: 400_000 },
);
