import * as t from 'io-ts';
import { decoder, type Metadata } from '../../api/object.js';

/** `"false"` makes a pod unready. `"true"` overrules an image that never turns Ready. */
export const READY = 'sandbox.glidepath.dev/ready';
/** How long the pod takes to start, such as `5s`. */
export const START_DELAY = 'sandbox.glidepath.dev/start-delay';
/** How long the pod stays terminating. */
export const STOP_DELAY = 'sandbox.glidepath.dev/stop-delay';

const words = t.array(t.string);
const Hook = t.partial({ exec: t.partial({ command: words }), sleep: t.type({ seconds: t.number }) });

const Container = t.intersection([
  t.type({ name: t.string, image: t.string }),
  t.partial({
    command: words,
    args: words,
    ports: t.array(t.type({ containerPort: t.number })),
    readinessProbe: t.partial({ initialDelaySeconds: t.number }),
    lifecycle: t.partial({ postStart: Hook, preStop: Hook }),
  }),
]);

const RawPod = t.type({
  metadata: t.partial({ deletionGracePeriodSeconds: t.number }),
  spec: t.intersection([
    t.type({ containers: t.array(Container) }),
    t.partial({
      nodeName: t.string,
      restartPolicy: t.string,
      readinessGates: t.array(t.type({ conditionType: t.string })),
      schedulingGates: t.UnknownArray,
    }),
  ]),
  status: t.partial({ conditions: t.array(t.type({ type: t.string, status: t.string })) }),
});

export type Hook = t.TypeOf<typeof Hook>;
export type Container = t.TypeOf<typeof Container>;

export interface Pod {
  readonly metadata: Metadata;
  readonly containers: readonly Container[];
  readonly nodeName?: string;
  readonly schedulable: boolean;
  readonly restartPolicy: string;
  /** Whether every readiness gate is True. */
  readonly gatesOpen: boolean;
  readonly graceSeconds: number;
}

export const decodePod = decoder(
  RawPod,
  ({ metadata: { deletionGracePeriodSeconds }, spec, status }, metadata): Pod => ({
    metadata,
    containers: spec.containers,
    nodeName: spec.nodeName,
    schedulable: !spec.schedulingGates?.length,
    restartPolicy: spec.restartPolicy ?? 'Always',
    gatesOpen: (spec.readinessGates ?? []).every(gate =>
      status.conditions?.some(({ type, status }) => type === gate.conditionType && status === 'True'),
    ),
    graceSeconds: deletionGracePeriodSeconds ?? 0,
  }),
);
