import * as t from 'io-ts';
import { decoder, type Metadata } from '../../api/object.js';

/** A pod as `kubectl get pods` sums it up. */
export interface PodSummary {
  readonly metadata: Metadata;
  readonly status: string;
  readonly ready: number;
  readonly containers: number;
  readonly restarts: number;
}

const Container = t.partial({
  ready: t.boolean,
  started: t.boolean,
  restartCount: t.number,
  state: t.partial({
    waiting: t.partial({ reason: t.string }),
    terminated: t.partial({ reason: t.string, exitCode: t.number }),
  }),
});
type Container = t.TypeOf<typeof Container>;

const Status = t.partial({
  phase: t.string,
  reason: t.string,
  initContainerStatuses: t.array(Container),
  containerStatuses: t.array(Container),
});

const troubleOf = ({ state: { waiting, terminated } = {} }: Container): string | undefined =>
  waiting?.reason ?? (terminated && (terminated.reason ?? `ExitCode:${terminated.exitCode ?? 0}`));

function statusOf({ phase = 'Pending', reason, ...status }: t.TypeOf<typeof Status>): string {
  const inits = status.initContainerStatuses ?? [];
  // A sidecar is an init container that stays.
  const pending = inits.find(init => init.state?.terminated?.exitCode !== 0 && !init.started);
  const running = inits.find(init => init.state?.terminated?.exitCode !== 0 && !init.ready);
  const blocking = pending && (running ?? pending);
  if (blocking) {
    const trouble = troubleOf(blocking);
    return `Init:${trouble && trouble !== 'PodInitializing' ? trouble : `${inits.indexOf(blocking)}/${inits.length}`}`;
  }
  const troubles = status.containerStatuses?.map(troubleOf) ?? [];
  return (
    reason ??
    troubles.find(trouble => trouble && trouble !== 'Completed') ??
    phase.replace('Succeeded', 'Completed')
  );
}

export const decodePodSummary = decoder(
  t.type({ spec: t.type({ containers: t.UnknownArray }), status: Status }),
  ({ spec, status }, metadata): PodSummary => {
    const containers = status.containerStatuses ?? [];
    return {
      metadata,
      status: metadata.deletionTimestamp ? 'Terminating' : statusOf(status),
      ready: containers.filter(({ ready }) => ready).length,
      containers: spec.containers.length,
      restarts: containers.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0),
    };
  },
);
