import type { VNode } from 'preact';
import type { Stage } from '../../../inspect/screens/release.js';
import { useNow } from '../browser/clock.js';
import { Icon, type IconName } from '../parts/icon.js';
import { Span } from '../parts/text.js';
import { Section } from './section.js';

/** How a stage is marked. A word that the mark says already is only spoken. */
const MARKS: Record<Stage['progress'] | 'skipped', { word: string; icon?: IconName; isWritten?: true }> = {
  done: { word: 'Done', icon: 'check' },
  skipped: { word: 'Skipped', icon: 'next', isWritten: true },
  current: { word: 'Now', isWritten: true },
  failed: { word: 'Stopped here', icon: 'cross', isWritten: true },
  ahead: { word: 'To come' },
  planned: { word: '' },
};

export function TimeLeft({ from, until }: NonNullable<Stage['clock']>): VNode {
  const share = (useNow() - from) / Math.max(1, until - from);
  return (
    <span class="time-left hint">
      <progress value={Math.min(1, share)} aria-hidden="true" />
      <span class="unbroken">
        <Span at={until} isAhead /> left
      </span>
    </span>
  );
}

function StageColumn({
  number,
  kind,
  title,
  detail,
  progress,
  isSkipped,
  isAside,
  traffic,
  clock,
}: Stage): VNode {
  const mark = isSkipped ? 'skipped' : progress;
  const { word, isWritten, icon = kind === 'finish' ? 'flag' : undefined } = MARKS[mark];
  return (
    <li class={mark} aria-current={progress === 'current' ? 'step' : undefined}>
      <span class="level" style={{ '--share': traffic / 100 }} aria-hidden="true">
        <span>{traffic}%</span>
      </span>
      <span class="track" aria-hidden="true">
        <span class="marker">{icon ? <Icon name={icon} /> : (number ?? '•')}</span>
      </span>
      <span class="stage">
        <strong>
          {number !== undefined && <span class="spoken">Step {number}: </span>}
          {title}
        </strong>
        {detail && <span class="hint">{detail}</span>}
        <span class={isWritten ? 'here' : 'spoken'}>
          {isAside && progress === 'failed' ? 'Failed' : word}
        </span>
        {clock && <TimeLeft {...clock} />}
      </span>
    </li>
  );
}

export const Timeline = ({
  stages,
  shareOf,
}: {
  stages: readonly Stage[];
  shareOf: 'traffic' | 'pods';
}): VNode => (
  <Section
    title="Steps"
    aside={
      stages.every(({ progress }) => progress === 'planned')
        ? 'What the next update will do'
        : `Bars: the ${shareOf} meant for the new revision`
    }
  >
    <ol class="timeline">
      {stages.map((stage, at) => (
        <StageColumn key={at} {...stage} />
      ))}
    </ol>
  </Section>
);
