import type { VNode } from 'preact';
import { useReducer } from 'preact/hooks';
import type { Release } from '../../../inspect/screens/release.js';
import type { ReleaseEvent } from '../../common/protocol.js';
import { useTitle } from '../browser/address.js';
import { useStream } from '../browser/stream.js';
import { addressOf, NO_FILTER } from '../fleet/filter.js';
import { Heading } from '../parts/heading.js';
import { Loading, OutOfDate, Placeholder } from '../parts/notices.js';
import { Badge, Link, availableText, STRATEGIES } from '../parts/text.js';
import { Analyses, Experiments } from './analyses.js';
import { Commands } from './commands.js';
import { Changes } from './comparison.js';
import { Group } from './group.js';
import { Events, History, Pods } from './lists.js';
import { Revisions } from './revisions.js';
import { Timeline } from './timeline.js';
import { WhyCard } from './why.js';

interface Known {
  readonly latest?: Exclude<ReleaseEvent, { type: 'trouble' }>;
  readonly trouble?: string;
}

const after = ({ latest }: Known, event: ReleaseEvent): Known =>
  event.type === 'trouble' ? { latest, trouble: event.message } : { latest: event };

const ABSENCES = {
  absent: { icon: 'empty', title: 'There is no such Rollout' },
  forbidden: { icon: 'lock', title: 'You may not see this Rollout' },
  unreadable: { icon: 'bad', title: 'This Rollout cannot be read' },
} as const;

export function ReleaseScreen({ namespace, name }: { namespace: string; name: string }): VNode {
  const path = `api/releases/${namespace}/${name}`;
  const [known, heard] = useReducer(after, {});
  const broken = useStream<ReleaseEvent>(path, heard);
  const outage = broken?.isNowhere ? undefined : broken;
  const { latest, trouble }: Known = broken?.isNowhere
    ? { latest: { type: 'absent', message: broken.cause } }
    : known;
  const shown = latest?.type === 'release' ? latest : undefined;
  const { release } = shown ?? {};
  useTitle(release ? `${name}: ${release.state.label}` : name);

  return (
    <>
      <OutOfDate outage={outage} trouble={trouble} hasData={release !== undefined} />
      <nav class="crumbs" aria-label="Breadcrumb">
        <Link to=".">Releases</Link>
        <span aria-hidden="true">/</span>
        <Link to={addressOf({ ...NO_FILTER, namespace })}>{namespace}</Link>
      </nav>
      <div class="release-title">
        <div>
          <div class="title">
            <Heading>{name}</Heading>
            {release && <Badge state={release.state} />}
          </div>
          {release && (
            <p class="hint">
              {[
                STRATEGIES[release.strategy],
                release.statefulSet && `StatefulSet ${release.statefulSet}`,
                availableText(release.pods),
                release.deployer && `Deployed by ${release.deployer}`,
              ]
                .filter(Boolean)
                .join(' · ')}
            </p>
          )}
        </div>
        {shown && <Commands path={path} seen={shown.seen} offers={shown.offers} />}
      </div>
      {!latest && <Loading what="the release" isHeldUp={Boolean(outage ?? trouble)} />}
      {latest && latest.type !== 'release' && (
        <Placeholder {...ABSENCES[latest.type]}>
          <p>{latest.message}</p>
        </Placeholder>
      )}
      {release && <Parts release={release} />}
    </>
  );
}

const shareOf = ({ statefulSet }: Release) => (statefulSet ? 'pods' : 'traffic');

const Parts = ({ release }: { release: Release }): VNode => (
  <div class="stack">
    <WhyCard why={release.why} tone={release.state.tone} />
    {release.group && <Group namespace={release.namespace} group={release.group} />}
    {release.timeline.length > 0 && <Timeline stages={release.timeline} shareOf={shareOf(release)} />}
    <div class="pair">
      <Revisions part={release.revisions} shareOf={shareOf(release)} />
      {release.comparison && <Changes part={release.comparison} remark={release.remarks?.comparison} />}
    </div>
    <Experiments part={release.experiments} remark={release.remarks?.experiments} />
    <Analyses part={release.analyses} remark={release.remarks?.analyses} />
    <div class="pair">
      <div class="stack">
        <Pods part={release.podList} remark={release.remarks?.podList} />
        <Events part={release.events} remark={release.remarks?.events} />
      </div>
      <History part={release.history} remark={release.remarks?.history} />
    </div>
  </div>
);
