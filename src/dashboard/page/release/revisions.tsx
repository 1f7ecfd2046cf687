import type { VNode } from 'preact';
import type { Part, RevisionShown } from '../../../inspect/screens/release.js';
import { Images, availableText, Span } from '../parts/text.js';
import { ListSection } from './section.js';

export const Revisions = ({
  part,
  shareOf,
}: {
  part: Part<readonly RevisionShown[]>;
  shareOf: 'traffic' | 'pods';
}): VNode => (
  <ListSection
    title={shareOf === 'pods' ? 'Revisions' : 'Traffic and pods'}
    part={part}
    none="No revision has been made yet."
  >
    {revisions => (
      <ul class="revisions">
        {revisions.map(({ name, revision, roles, side, images, traffic, pods, scaleDownAt }) => (
          <li key={name} class={side}>
            <div class="line">
              <strong title={name}>{revision === undefined ? name : `Revision ${revision}`}</strong>
              {roles.map(role => (
                <span key={role} class="tag">
                  {role}
                </span>
              ))}
              <span class="last">
                <strong class="figure">{traffic}%</strong> <span class="hint">of {shareOf}</span>
              </span>
            </div>
            <div class="bar" style={{ '--share': traffic / 100 }} />
            <div class="line hint">
              <Images images={images} />
              <span class="last">
                {availableText(pods)}
                {scaleDownAt !== undefined && (
                  <>
                    , removed in <Span at={scaleDownAt} isAhead />
                  </>
                )}
              </span>
            </div>
          </li>
        ))}
      </ul>
    )}
  </ListSection>
);
