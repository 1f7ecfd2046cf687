import type { VNode } from 'preact';
import type { GroupShown } from '../../../inspect/screens/release.js';
import { releasePath } from '../browser/address.js';
import { Link } from '../parts/text.js';
import { Section } from './section.js';

export const Group = ({ namespace, group }: { namespace: string; group: GroupShown }): VNode => (
  <Section title="Group" aside={group.release && `Release ${group.release}`}>
    <ul class="entries">
      {group.peers.map(({ name, isVisible, standing }) => (
        <li key={name}>
          {isVisible ? <Link to={releasePath({ namespace, name })}>{name}</Link> : name}
          <p class="hint">{standing}</p>
        </li>
      ))}
    </ul>
  </Section>
);
