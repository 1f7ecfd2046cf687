import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { isWrite, type FaultProxy } from '../e2e/support/proxy.js';
import { sleep } from '../e2e/support/wait.js';
import { Dice } from '../support/dice.js';
import type { People } from './people.js';
import type { Record } from './record.js';
import type { Replica } from './replica.js';
import type { Tokens } from './tokens.js';

export interface Targets {
  readonly sandbox: Sandbox;
  readonly replicas: readonly Replica[];
  readonly tokens: Tokens;
  readonly record: Record;
  readonly people: People;
}

const TOKEN_CACHE_MS = 10_000;

const ledAt = (replica: Replica) => replica.renewalsSince(0).at(-1) ?? 0;
const leaderOf = ({ replicas }: Targets) => replicas.reduce((a, b) => (ledAt(a) >= ledAt(b) ? a : b));

async function freeze({ controller }: Replica, ms: number) {
  controller.signal('SIGSTOP');
  await sleep(ms);
  controller.signal('SIGCONT');
}

async function onBothProxies({ replicas }: Targets, ms: number, impose: (proxy: FaultProxy) => () => void) {
  const lifts = replicas.map(({ proxy }) => impose(proxy));
  await sleep(ms);
  for (const lift of lifts) lift();
}

/** Each resolves when it is over. Faults of one `lane` take turns; the others overlap. */
const FAULTS = {
  'leader killed': { lane: 'process', run: targets => leaderOf(targets).kill('SIGKILL') },
  'leader terminated': { lane: 'process', run: targets => leaderOf(targets).kill('SIGTERM') },
  'both replicas killed': {
    lane: 'process',
    run: ({ replicas }) => Promise.all(replicas.map(replica => replica.kill('SIGKILL'))),
  },
  'leader frozen within its Lease': {
    lane: 'process',
    run: (targets, dice) => freeze(leaderOf(targets), dice.between(2000, 7000)),
  },
  'leader frozen beyond its Lease': {
    lane: 'process',
    run: (targets, dice) => freeze(leaderOf(targets), dice.between(17_000, 30_000)),
  },
  'API server killed': {
    lane: 'server',
    run: ({ sandbox, people }) => people.stayAwayDuring(() => sandbox.restartApiServer()),
  },
  'etcd compacted, and watches cut': {
    lane: 'server',
    run: async ({ record, replicas }) => {
      await record.compact();
      for (const { proxy } of replicas) proxy.cutWatches();
    },
  },
  '429s with Retry-After': {
    lane: 'network',
    run: (targets, dice) => {
      const [share, seconds] = [dice.oneOf(0.3, 0.7, 1), dice.oneOf(1, 2, 4)];
      const ms = dice.between(5000, 15_000);
      return onBothProxies(targets, ms, proxy => proxy.throttle(() => dice.chance(share), seconds));
    },
  },
  'replies to writes lost': {
    lane: 'network',
    run: (targets, dice) =>
      onBothProxies(targets, dice.between(5000, 15_000), proxy =>
        proxy.drop(request => isWrite(request) && dice.chance(0.3), 'after', Infinity),
      ),
  },
  'some watches silent': {
    lane: 'watch',
    run: async ({ replicas }, dice) => {
      const path = dice.oneOf(/rollouts$/, /replicasets$/, /(services|ingresses|analysisruns|autoscalers)$/);
      for (const { proxy } of replicas) proxy.silenceWatches({ path });
    },
  },
  'token expired after its rotation': {
    lane: 'token',
    run: async ({ tokens }) => {
      const expire = tokens.expiry();
      await tokens.rotate();
      await expire();
      await sleep(TOKEN_CACHE_MS);
    },
  },
  'token expired before its rotation': {
    lane: 'token',
    run: async ({ tokens }, dice) => {
      await tokens.expiry()();
      await sleep(TOKEN_CACHE_MS + dice.between(1000, 12_000));
      await tokens.rotate();
    },
  },
  'all watches silent': {
    lane: 'watch',
    run: async ({ replicas }) => replicas.forEach(({ proxy }) => proxy.silenceWatches()),
  },
} satisfies {
  [name: string]: { lane: string; run: (targets: Targets, dice: Dice) => Promise<unknown> };
};

export type Fault = keyof typeof FAULTS;

/** Deals from a shuffled deck of every fault, again and again, with a mean of `gapMs` between two. */
export function schedule(seed: number, lengthMs: number, gapMs: number) {
  const dice = new Dice(seed);
  const planned: { atMs: number; fault: Fault }[] = [];
  for (let atMs = 0; ;) {
    for (const fault of dice.shuffle(Object.keys(FAULTS) as Fault[])) {
      atMs += dice.between(0, 2 * gapMs);
      if (atMs > lengthMs) return planned;
      planned.push({ atMs, fault });
    }
  }
}

/** Resolves when the last fault is over. */
export async function inflict(
  planned: ReturnType<typeof schedule>,
  targets: Targets,
  begun: (fault: Fault) => void,
) {
  const lanes = new Map<string, Promise<unknown>>();
  const startedAt = performance.now();
  for (const { atMs, fault } of planned) {
    const { lane, run } = FAULTS[fault];
    const turn = async (previous?: Promise<unknown>) => {
      await previous;
      await sleep(Math.max(0, startedAt + atMs - performance.now()));
      begun(fault);
      await run(targets, new Dice(atMs));
    };
    lanes.set(lane, turn(lanes.get(lane)));
  }
  await Promise.all(lanes.values());
}
