import { Histogram, type Registry } from 'prom-client';
import { Rollouts, type Rollout } from '../api/kinds/rollout.js';
import { parseTime, SECOND } from '../api/time.js';
import type { CacheListener } from '../engine/cache.js';
import type { Delta } from '../engine/store.js';

const minutes = (...bounds: number[]) => bounds.map(bound => bound * 60);

/** Times each update once, as the status that ends it reaches the cache. The buckets are Argo Rollouts'. */
export function timeUpdates(registry: Registry): CacheListener {
  const histogram = (part: string, help: string, buckets: number[]) => {
    const name = `rollout_${part}duration_seconds`;
    return new Histogram({ name, help, buckets, labelNames: ['status'], registers: [registry] });
  };
  const whole = histogram(
    '',
    'How long an update took.',
    minutes(0.5, 1, 2, 5, 10, 20, 30, 60, 120, 240, 480),
  );
  const moving = histogram(
    'progression_',
    'The same, less waits for people.',
    minutes(0.5, 1, 2, 5, 10, 15, 30, 60),
  );
  const waiting = histogram(
    'manual_pause_',
    'Its waits for people.',
    minutes(0, 1, 5, 10, 30, 60, 120, 240, 480),
  );

  return {
    changed(change) {
      if (change.kind !== Rollouts || !change.before) return;
      const { before, after } = change as Delta<Rollout>;
      const duration = after?.status?.duration;
      const [startedAt, finishedAt] = [duration?.rolloutStartedAt, duration?.finishedAt].map(parseTime);
      if (!duration?.completionStatus || startedAt === undefined || finishedAt === undefined) return;
      if (duration.finishedAt === before?.status?.duration?.finishedAt) return;
      const labels = { status: duration.completionStatus };
      const seconds = (finishedAt - startedAt) / SECOND;
      const waited = duration.totalManualPauseDurationSeconds ?? 0;
      whole.observe(labels, seconds);
      moving.observe(labels, seconds - waited);
      waiting.observe(labels, waited);
    },
  };
}
