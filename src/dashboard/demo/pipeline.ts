/** Releases an app's builds, one after another. It leaves alone whatever waits for a person, or was just done by one. */
import type { Target } from '../../api/object.js';
import { isSettled } from '../../api/rollout-facts.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import { abortCauseOf } from '../../api/stored-texts.js';
import { SECOND } from '../../api/time.js';
import type { ApiServer } from '../../simulation/api-server.js';
import { valueAt } from '../../simulation/json.js';
import { targetOfApp, workloadOf, type App } from './app.js';
import { releaseOf } from './manifests.js';

/** How long the outcome of a person's command stays on show. */
const SHOWN_MS = 300 * SECOND;

export class Pipeline {
  readonly target: Target;
  private built = 0;
  private restsSince = Infinity;
  private isSteered = false;

  constructor(
    private readonly server: ApiServer,
    readonly app: App,
  ) {
    this.target = targetOfApp(app);
  }

  release(): void {
    this.server.update(workloadOf(this.app), releaseOf(this.app, ++this.built));
    this.restsSince = Infinity;
    this.isSteered = false;
  }

  /** A person has given a command. */
  steered(): void {
    this.restsSince = Infinity;
    this.isSteered = true;
  }

  step(now: number): void {
    this.restsSince = this.isAtRest() ? Math.min(this.restsSince, now) : Infinity;
    if (this.nextReleaseAt <= now) this.release();
  }

  get nextReleaseAt(): number {
    const { next, restsMs = SHOWN_MS } = this.app;
    return next ? this.restsSince + (this.isSteered ? SHOWN_MS : restsMs) : Infinity;
  }

  private isAtRest(): boolean {
    const rollout = this.server.get(this.target);
    const status = (rollout?.status ?? {}) as RolloutStatus;
    if (valueAt(rollout, ['spec', 'paused'])) return false;
    if (isSettled(status)) return status.phase === 'Healthy';
    return (
      Boolean(status.abortedAt) && (this.app.restsMs !== undefined || abortCauseOf(status) === 'Command')
    );
  }
}
