import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { KubeClient } from '../../kube/client.js';
import type { Log } from '../telemetry/log.js';
import type { Coverage } from '../../api/kinds/lease.js';
import { Election } from './election.js';

/** In milliseconds. */
export interface ElectionFlags {
  readonly leaderElectionLeaseDuration: number;
  readonly leaderElectionRenewDeadline: number;
  readonly leaderElectionRetryPeriod: number;
}

/** Enters this process in the election that Argo Rollouts' replicas hold, under the same kind of name. */
export function createElection(
  client: KubeClient,
  flags: ElectionFlags,
  leaseNamespace: string,
  covers: Coverage,
  log: Log,
): Election {
  const timing = {
    leaseMs: flags.leaderElectionLeaseDuration,
    renewDeadlineMs: flags.leaderElectionRenewDeadline,
    retryMs: flags.leaderElectionRetryPeriod,
  };
  if (timing.leaseMs <= timing.renewDeadlineMs) {
    throw new Error('--leader-election-lease-duration must be longer than --leader-election-renew-deadline');
  }
  if (timing.renewDeadlineMs <= timing.retryMs) {
    throw new Error('--leader-election-renew-deadline must be longer than --leader-election-retry-period');
  }
  const us = {
    identity: `${hostname()}_${randomUUID()}`,
    leaseNamespace,
    covers: { ...covers, yields: covers.namespace ? undefined : true },
  };
  return new Election(client, us, timing, log);
}
