/** One of the demo's made-up apps: how it is released, what has happened to it, and how its builds behave. */
import type { Labels, Target } from '../../api/object.js';
import { ROLLOUTS, STATEFUL_SETS } from '../../api/resources.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import type { Json } from '../../simulation/json.js';

/** `failing` has more and more errors, `slow` is too slow to pass but not to fail, and `crashing` never starts. */
export type Quality = 'good' | 'failing' | 'slow' | 'crashing';

export interface Build {
  readonly change: string;
  /** Good, unless it says. */
  readonly quality?: Quality;
  readonly env?: Labels;
  readonly memory?: string;
}

export interface Command {
  readonly command: 'promote' | 'abort' | 'rollback';
  readonly by: string;
  readonly reason: string;
}

export type Happening = Build | Command | { readonly edit: Json };

export interface App {
  readonly namespace: string;
  readonly name: string;
  readonly team: string;
  readonly replicas: number;
  /** Of its first build. Each later one has the next minor number. */
  readonly version: readonly [major: number, minor: number];
  readonly strategy: NonNullable<RolloutSpec['strategy']>;
  /** A StatefulSet of the same name runs its pods. */
  readonly isStateful?: true;
  readonly annotations?: Labels;
  /** What followed its first deploy, each with how long before the demo's start, as a duration. */
  readonly past: readonly (readonly [ago: string, happening: Happening])[];
  /** The builds to come, over and over. */
  readonly next?: readonly Pick<Build, 'change' | 'quality'>[];
  /** It goes on after an abort that no person gave, and rests this long between releases. */
  readonly restsMs?: number;
}

const FIRST: Build = { change: 'First deploy' };

export const targetOfApp = ({ namespace, name }: App): Target => ({ resource: ROLLOUTS, namespace, name });

/** The object that has its pod template. */
export const workloadOf = (app: App): Target => ({
  ...targetOfApp(app),
  resource: app.isStateful ? STATEFUL_SETS : ROLLOUTS,
});

export const pastBuildsOf = ({ past }: App): Build[] => [
  FIRST,
  ...past.flatMap(([, happening]) => ('change' in happening ? happening : [])),
];

/** Builds are numbered from 0. */
export function buildOf(app: App, number: number): Build {
  const [made, next = []] = [pastBuildsOf(app), app.next];
  return made[number] ?? next[(number - made.length) % next.length] ?? FIRST;
}

export const imageOf = ({ name, version: [major, minor] }: App, number: number): string =>
  `registry.example.com/${name}:${major}.${minor + number}.0`;

/** An image says which build it is, so nothing has to be remembered of the builds so far. */
export function qualityOf(apps: readonly App[], image: string): Quality {
  const [, name, minor] = /\/([^/]+):\d+\.(\d+)\.0$/.exec(image) ?? [];
  const app = apps.find(each => each.name === name);
  return (app && buildOf(app, Number(minor) - app.version[1]).quality) ?? 'good';
}
