/**
 * With target-group verification, AWS is asked whether a load balancer has followed a change. Each yes is stored on a
 * ReplicaSet for as long as the change stands, and only what is stored counts. So nothing is asked twice, or at rest.
 */
import * as t from 'io-ts';
import type { Revision } from '../../../api/kinds/revision.js';
import { VERIFIED } from '../../../api/names.js';
import type { WeightsQuestion } from '../../../dsl/aws-calls.js';
import { jsonAnnotation } from '../../../routers/common/objects.js';
import type { Channel } from './channels.js';

/** What a ReplicaSet has on record. */
const Verified = t.partial({
  /** While it is the current revision: the weights that the listener rules had. */
  weights: t.string,
  /** The Services whose target groups have its pods. */
  services: t.array(t.string),
});
export type Verified = t.TypeOf<typeof Verified>;

export const verifiedOn = (set: Revision): Verified => jsonAnnotation(set, VERIFIED, Verified) ?? {};

/** The weights that are written in a channel's Ingresses, and the text that stands for them in a record. */
export function writtenWeights({
  routers,
  context,
}: Channel): (WeightsQuestion & { text: string }) | undefined {
  const actions = routers.flatMap(({ routes }) => routes.actions ?? []);
  if (actions.length === 0) return undefined;
  const text = actions
    .map(({ ingress, groups }) => [
      ingress,
      ...groups.map(each => `${each.service}:${each.port}=${each.weight}`),
    ])
    .map(words => words.join(' '))
    .join('; ');
  return { actions, text, stableService: context.stableService, canaryService: context.canaryService };
}

export const isServing = (set: Revision): boolean => set.size > 0 && set.available > 0;

interface Position {
  readonly stage: string;
  readonly replicas: number;
  readonly current?: Revision;
  readonly replicaSets: readonly Revision[];
}

/** An abort never waits for AWS, and once a single revision is left, no weight can lead to the wrong one. */
const weightsMatter = ({ stage, replicas, current, replicaSets }: Position): boolean =>
  replicas > 0 &&
  (stage === 'updating' ||
    (stage === 'settled' && replicaSets.some(set => set !== current && isServing(set))));

const UNVERIFIED = { message: 'the load balancer has not confirmed the weights yet', isRefusal: false };

/** Puts weights that matter in doubt, until they are on record. */
export const withVerification = (channels: readonly Channel[], position: Position): Channel[] =>
  channels.map(channel => {
    const written = writtenWeights(channel);
    if (!written || !position.current) return channel;
    const isVerified = verifiedOn(position.current).weights === written.text;
    if (!isVerified && !weightsMatter(position)) return channel;
    return {
      ...channel,
      doubt: channel.doubt ?? (isVerified ? undefined : UNVERIFIED),
      routers: channel.routers.map(each =>
        each.routes.actions ? { ...each, routes: { ...each.routes, isVerified } } : each,
      ),
    };
  });

export const hasUnverifiedWeights = ({ routers }: Channel): boolean =>
  routers.some(({ routes }) => routes.actions && routes.isVerified === false);
