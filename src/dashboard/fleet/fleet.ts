import * as E from 'fp-ts/lib/Either.js';
import { messageOf } from '../../api/errors.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { SECOND } from '../../api/time.js';
import type { Connection } from '../../client/connection.js';
import type { Key } from '../../dsl/reconciler.js';
import type { KeptRollout } from '../../inspect/fleet/kept.js';
import { usesReplicaSets } from '../../inspect/fleet/row.js';
import { unseenChange } from '../../inspect/health.js';
import type { Log } from '../../operator/telemetry/log.js';
import type { Changes } from '../common/changes.js';
import { Chore } from './chore.js';
import { Clues } from './clues.js';
import { findCoverage } from './coverage.js';
import { Rows } from './rows.js';
import { Watches } from './watches.js';

export interface FleetSettings {
  readonly connection: Connection;
  readonly log: Log;
  readonly stopped: AbortSignal;
}

export interface Onlooker {
  /** The row with this id may have changed, or gone. Without an id, only the fleet's standing may have. */
  changed(id?: string): void;
  /** Time has passed. */
  tick(): void;
}

export interface Member {
  readonly kept: KeptRollout;
  /** A command that only removes a field leaves no time in the object, so this may be when the watch told of it. */
  readonly editedAt: number;
  rows?: Rows;
}

const TICK_MS = 2 * SECOND;
const COVERAGE_REST_MS = 120 * SECOND;

const idOf = ({ namespace, name }: Key): string => `${namespace}/${name}`;
const rolloutIn = ({ rollout }: KeptRollout) => (E.isRight(rollout) ? rollout.right : undefined);
const isUnseen = (kept: KeptRollout) =>
  E.exists((each: Rollout) => unseenChange(each) !== undefined)(kept.rollout);

/** Every Rollout that the dashboard can see, from one set of watches for all viewers. Rows are made only for onlookers. */
export class Fleet implements Changes {
  /** By `namespace/name`. */
  readonly members = new Map<string, Member>();
  /** By namespace, or else one for them all. */
  readonly watches = new Map<string | undefined, Watches>();
  /** It is finding out where it may watch. */
  isSearching = false;
  private readonly followers = new Map<string, Set<() => void>>();
  private readonly onlookers = new Set<Onlooker>();
  private readonly coverage = new Chore(() => this.search());
  private watched?: { readonly clues: Clues; readonly ending: AbortController };

  constructor(private readonly settings: FleetSettings) {
    const { connection, stopped } = settings;
    this.cover([connection.scope]);
    stopped.addEventListener('abort', () => {
      for (const watches of this.watches.values()) watches.stop();
    });
  }

  /** The one namespace that it was asked to show. */
  get scope(): string | undefined {
    return this.settings.connection.scope;
  }

  follow(key: Key, changed: () => void, ended: AbortSignal): void {
    if (ended.aborted) return;
    const id = idOf(key);
    const followers = this.followers.get(id) ?? new Set();
    this.followers.set(id, followers.add(changed));
    ended.addEventListener('abort', () => {
      followers.delete(changed);
      if (followers.size === 0) this.followers.delete(id);
    });
  }

  attend(onlooker: Onlooker, ended: AbortSignal): void {
    if (ended.aborted) return;
    this.onlookers.add(onlooker);
    if (!this.watched) this.wake();
    ended.addEventListener('abort', () => {
      this.onlookers.delete(onlooker);
      if (this.onlookers.size === 0) this.rest();
    });
  }

  rowsOf(member: Member): Rows {
    const { kept, editedAt } = member;
    if (member.rows) return member.rows;
    const rollout = rolloutIn(kept);
    const around = rollout && {
      faults: this.watched?.clues.faultsOf(rollout),
      leaders: this.watched?.clues.lapsedLeadersOf(rollout),
      replicaSets: usesReplicaSets(rollout)
        ? this.watchesOf(kept.metadata)?.replicaSetsOf(kept.metadata)
        : undefined,
      statefulSet: this.watchesOf(kept.metadata)?.statefulSetOf(rollout),
    };
    return (member.rows = new Rows(kept, { editedAt, ...around }, Date.now()));
  }

  private wake(): void {
    const ending = new AbortController();
    const listener = {
      rollouts: () => [...this.members.values()].flatMap(({ kept }) => rolloutIn(kept) ?? []),
      changed: (rollout?: Rollout) => {
        for (const id of rollout ? [idOf(rollout.metadata)] : this.members.keys()) this.outdate(id);
      },
    };
    const clues = new Clues(this.settings.connection, listener, ending.signal);
    this.watched = { clues, ending };
    const ticks = setInterval(() => {
      clues.refresh();
      this.checkCoverage();
      for (const [id, { rows }] of this.members) if (rows?.isRestless) this.outdate(id);
      for (const onlooker of this.onlookers) onlooker.tick();
    }, TICK_MS);
    ending.signal.addEventListener('abort', () => {
      clearInterval(ticks);
    });
    clues.refresh();
  }

  private rest(): void {
    this.watched?.ending.abort();
    this.watched = undefined;
    for (const member of this.members.values()) member.rows = undefined;
  }

  private watchesOf({ namespace }: Key): Watches | undefined {
    return this.watches.get(undefined) ?? this.watches.get(namespace);
  }

  private outdate(id: string): void {
    const member = this.members.get(id);
    if (member) member.rows = undefined;
    for (const onlooker of this.onlookers) onlooker.changed(id);
  }

  private changed(key: Key): void {
    const id = idOf(key);
    const known = this.members.get(id);
    const kept = this.watchesOf(key)?.rollouts.store.get(key.namespace, key.name);
    if (!kept) this.members.delete(id);
    else if (kept !== known?.kept) {
      const isJustAsked = known && isUnseen(kept) && !isUnseen(known.kept);
      const askedAt = isJustAsked ? Date.now() : (known?.editedAt ?? 0);
      this.members.set(id, { kept, editedAt: Math.max(kept.editedAt, askedAt) });
    }
    if (kept ?? known) this.outdate(id);
    for (const follower of this.followers.get(id) ?? []) follower();
  }

  private standingChanged(): void {
    if (this.watches.get(undefined)?.refusal === 403) this.checkCoverage();
    for (const onlooker of this.onlookers) onlooker.changed();
  }

  private checkCoverage(): void {
    const everywhere = this.watches.get(undefined);
    if (this.scope === undefined && (!everywhere || everywhere.refusal === 403)) this.coverage.runIfDue();
  }

  private async search(): Promise<number> {
    const { connection, log } = this.settings;
    this.isSearching = true;
    try {
      const namespaces = await findCoverage(connection);
      if (namespaces.length > 0) this.cover(namespaces);
      return COVERAGE_REST_MS;
    } catch (error) {
      log.warn('Cannot tell in which namespaces Rollouts may be listed', { error: messageOf(error) });
      return 5 * TICK_MS;
    } finally {
      this.isSearching = false;
      this.standingChanged();
    }
  }

  private cover(namespaces: readonly (string | undefined)[]): void {
    const { connection, log, stopped } = this.settings;
    if (stopped.aborted) return;
    for (const [namespace, watches] of this.watches) {
      if (namespaces.includes(namespace)) continue;
      watches.stop();
      this.watches.delete(namespace);
      for (const { metadata } of watches.rollouts.store.all()) this.changed(metadata);
    }
    const listener = { changed: this.changed.bind(this), standingChanged: this.standingChanged.bind(this) };
    for (const namespace of namespaces)
      if (!this.watches.has(namespace))
        this.watches.set(namespace, new Watches(connection.client, namespace, listener, log));
  }
}
