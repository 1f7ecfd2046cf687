/** How a simulated pod behaves, as pure functions of the pod and the time. */
import { parseDuration, SECOND, timestamp } from '../../api/time.js';
import { outcomeOf } from './command.js';
import { READY, START_DELAY, STOP_DELAY, type Container, type Hook, type Pod } from './pod.js';

export interface ContainerStatus {
  readonly name: string;
  readonly image: string;
  readonly ready: boolean;
  readonly started: boolean;
  readonly restartCount: number;
  /** The states that it is not in are null, so that a merge patch removes them. */
  readonly state: {
    readonly waiting: { reason: string; message: string } | null;
    readonly running: { startedAt: string } | null;
    readonly terminated: { exitCode: number; reason: string; startedAt: string; finishedAt: string } | null;
  };
}

export interface PodState {
  readonly phase: 'Pending' | 'Running' | 'Succeeded' | 'Failed';
  readonly containers: readonly ContainerStatus[];
  readonly containersReady: boolean;
  readonly ready: boolean;
  /** When time alone next changes this state. Infinity if it never does. */
  readonly changesAt: number;
}

const NO_STATE = { waiting: null, running: null, terminated: null };
const FIRST_BACKOFF_MS = 10 * SECOND;
const KILLED = 137;
const PULL_FAILURE = 'ImagePullBackOff';

const annotatedMs = (pod: Pod, key: string) => parseDuration(pod.metadata.annotations[key] ?? '');

/** A hook that the interpreter does not know takes no time. */
function hookMs(hook: Hook | undefined): number {
  const ms = hook?.sleep ? hook.sleep.seconds * SECOND : outcomeOf(hook?.exec?.command ?? []).ms;
  return Number.isFinite(ms) ? ms : 0;
}

export const startDelayMs = (pod: Pod, defaultMs: number): number =>
  annotatedMs(pod, START_DELAY) ?? defaultMs;

export function stopDelayMs(pod: Pod): number {
  const preStop = Math.max(...pod.containers.map(container => hookMs(container.lifecycle?.preStop)));
  return Math.min(annotatedMs(pod, STOP_DELAY) ?? preStop, pod.graceSeconds * SECOND);
}

export function stateAt(pod: Pod, startedAt: number, now: number): PodState {
  const states = pod.containers.map(container => containerAt(pod, container, startedAt, now));
  const changesAt = Math.min(...states.map(state => state.changesAt));
  return summarise(
    pod,
    states.map(state => state.status),
    changesAt,
  );
}

/** The last state of a deleted pod. A server stops cleanly; a task that had not finished is killed. */
export function finalState(pod: Pod, startedAt: number | undefined, now: number): PodState {
  const containers = pod.containers.map(container => {
    const { status } = containerAt(pod, container, startedAt ?? now, now);
    if (startedAt !== undefined && status.state.terminated) return status;
    const clean = startedAt !== undefined && status.state.running && pod.restartPolicy === 'Always';
    return {
      ...status,
      ready: false,
      started: false,
      state: ended(clean ? 0 : KILLED, startedAt ?? now, now),
    };
  });
  return summarise(pod, containers, Infinity);
}

function summarise(pod: Pod, containers: ContainerStatus[], changesAt: number): PodState {
  const containersReady = containers.every(container => container.ready);
  const ready = containersReady && pod.gatesOpen;
  return { phase: phaseOf(containers), containers, containersReady, ready, changesAt };
}

function phaseOf(containers: readonly ContainerStatus[]): PodState['phase'] {
  if (containers.some(({ state }) => state.waiting?.reason === PULL_FAILURE)) return 'Pending';
  if (containers.some(({ state }) => !state.terminated)) return 'Running';
  return containers.every(({ state }) => state.terminated?.exitCode === 0) ? 'Succeeded' : 'Failed';
}

function ended(exitCode: number, startedAt: number, finishedAt: number): ContainerStatus['state'] {
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  const times = { startedAt: timestamp(startedAt), finishedAt: timestamp(finishedAt) };
  return { ...NO_STATE, terminated: { exitCode, reason, ...times } };
}

function containerAt(
  pod: Pod,
  container: Container,
  startedAt: number,
  now: number,
): { status: ContainerStatus; changesAt: number } {
  const { name, image } = container;
  const idle = { name, image, ready: false, started: false, restartCount: 0 };
  if (image.includes('nonexistent')) {
    const waiting = { reason: PULL_FAILURE, message: `Back-off pulling image "${image}"` };
    return { status: { ...idle, state: { ...NO_STATE, waiting } }, changesAt: Infinity };
  }

  const { ms, exitCode } = outcomeOf([...(container.command ?? []), ...(container.args ?? [])]);
  const exitsAt = startedAt + ms;
  if (now < exitsAt) {
    const readyAt = startedAt + warmUpMs(pod, container);
    const state = { ...NO_STATE, running: { startedAt: timestamp(startedAt) } };
    const ready = now >= readyAt;
    return {
      status: { ...idle, started: true, ready, state },
      changesAt: ready ? exitsAt : Math.min(readyAt, exitsAt),
    };
  }

  const restarts = pod.restartPolicy === 'Always' || (pod.restartPolicy === 'OnFailure' && exitCode !== 0);
  if (!restarts)
    return { status: { ...idle, state: ended(exitCode, startedAt, exitsAt) }, changesAt: Infinity };

  // Each wait is twice the last. The count is what lets a Job reach its backoffLimit.
  const restartCount = 1 + Math.floor(Math.log2((now - exitsAt) / FIRST_BACKOFF_MS + 1));
  const waiting = { reason: 'CrashLoopBackOff', message: `The command exited with status ${exitCode}` };
  return {
    status: { ...idle, restartCount, state: { ...NO_STATE, waiting } },
    changesAt: exitsAt + FIRST_BACKOFF_MS * (2 ** restartCount - 1),
  };
}

/** How long a running container takes to turn Ready. */
function warmUpMs(pod: Pod, container: Container): number {
  const forced = pod.metadata.annotations[READY];
  const brokenImage = /:[^/:]*(error|bad)$/.test(container.image);
  if (forced === 'false' || (brokenImage && forced !== 'true')) return Infinity;
  const probeMs = (container.readinessProbe?.initialDelaySeconds ?? 0) * SECOND;
  return Math.max(probeMs, hookMs(container.lifecycle?.postStart));
}
