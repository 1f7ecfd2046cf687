import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Row } from '../../../inspect/screens/fleet.js';
import { releasePath } from '../browser/address.js';
import { Badge, Images, Link, podsText, Span, STRATEGIES } from '../parts/text.js';

/** More would be too thin to see. */
const MAX_TICKS = 12;

function Steps({ number, count }: NonNullable<Row['step']>): VNode {
  const ticks = Math.min(count, MAX_TICKS);
  const here = Math.ceil((number * ticks) / count) - 1;
  return (
    <span class="ticks" aria-hidden="true">
      {Array.from({ length: ticks }, (_, at) => (
        <span key={at} class={at < here ? 'done' : at === here ? 'current' : undefined} />
      ))}
    </span>
  );
}

/** A row is drawn again only when it changes, however many others do. */
export function FleetRow({ row }: { row: Row }): VNode {
  return useMemo(() => {
    const { namespace, name, state, cause, since, revision, images, step, traffic, updated, pods } = row;
    const progress = [
      step ? `Step ${step.number} of ${step.count}` : STRATEGIES[row.strategy],
      traffic !== undefined && `${traffic}% of traffic`,
      updated !== undefined && `${updated} of ${pods.desired} updated`,
    ];
    return (
      <li class={`row ${state.tone}`}>
        <div class="row-name">
          <Link to={releasePath(row)}>
            {name}
            <span class="spoken"> in {namespace}</span>
          </Link>
          <span class="hint" aria-hidden="true">
            {namespace}
          </span>
        </div>
        <div class="row-state">
          <Badge state={state} />
          {since !== undefined && (
            <span class="hint">
              for <Span at={since} />
            </span>
          )}
        </div>
        <div class="row-cause">
          {cause && <p title={cause}>{cause}</p>}
          <span class="hint">
            {revision !== undefined && `Revision ${revision} `}
            <Images images={images} />
          </span>
        </div>
        <div class="row-progress">
          {step && <Steps {...step} />}
          <span class="hint">{progress.filter(Boolean).join(' · ')}</span>
        </div>
        <div class="row-pods hint">{podsText(pods)}</div>
      </li>
    );
  }, [row]);
}
