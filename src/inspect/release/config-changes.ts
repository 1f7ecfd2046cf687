/** What changed in the versioned ConfigMaps between two revisions. */
import { ConfigContent, copyOfSource, type Copies } from '../../api/kinds/versioned-config.js';
import { CONFIG_MAPS } from '../../api/resources.js';
import { HIDDEN } from '../../dsl/redact.js';
import type { Replay } from '../explain/replay.js';
import type { Change } from '../screens/release.js';
import { masked } from './masking.js';
import { shortText } from './parts.js';

/** Bounds the work of masking, as a value can weigh a megabyte. */
const MAX_VALUE = 20_000;

/** Of a file, only the lines that differ. It is masked whole, as a credential may follow its name on another line. */
function shown(key: string, value: string | undefined, other: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  const linesOf = (text: string) => (text.length > MAX_VALUE ? [HIDDEN] : masked(text, key).split('\n'));
  const [lines, others] = [linesOf(value), new Set(other === undefined ? [] : linesOf(other))];
  const own = lines.filter(line => !others.has(line)).map(line => line.trim());
  if (own.length > 0) return shortText(own.join(' … '));
  return lines.some(line => line.includes(HIDDEN)) ? HIDDEN : '…';
}

function keyChanges(subject: string, earlier: ConfigContent, later: ConfigContent): Change[] {
  return (['data', 'binaryData'] as const).flatMap(map => {
    const [from, to] = [
      new Map(Object.entries(earlier[map] ?? {})),
      new Map(Object.entries(later[map] ?? {})),
    ];
    const text = (key: string, value?: string, other?: string) =>
      map === 'data' || value === undefined ? shown(key, value, other) : '(binary)';
    return [...new Set([...from.keys(), ...to.keys()])]
      .filter(key => from.get(key) !== to.get(key))
      .map(key => ({
        field: `${subject}: ${key}`,
        before: text(key, from.get(key), to.get(key)),
        after: text(key, to.get(key), from.get(key)),
      }));
  });
}

/** Without the right to read both copies, it tells only their names. */
export function configChanges(replay: Replay, namespace: string, earlier: Copies, later: Copies): Change[] {
  const read = (name: string) =>
    replay
      .ask({ verb: 'get', target: { resource: CONFIG_MAPS, namespace, name } })
      .objects.find(ConfigContent.is);
  return [...new Set([...Object.values(earlier), ...Object.values(later)])].flatMap(source => {
    const [before, after] = [copyOfSource(earlier, source), copyOfSource(later, source)];
    if (before === after) return [];
    const subject = `ConfigMap ${source}`;
    const [from, to] = before && after ? [read(before), read(after)] : [];
    return from && to ? keyChanges(subject, from, to) : [{ field: `${subject} (its copy)`, before, after }];
  });
}
