/**
 * Glidepath's own settings of a Rollout. They are annotations, because Argo Rollouts' CRDs would prune a field of
 * the spec. This table drives their decoding, `lint`, and the table in `docs/rollout.md`.
 */
import * as E from 'fp-ts/lib/Either.js';
import { HOOK_SETTINGS, type Hook } from './hooks.js';
import {
  ABORTED_AT_REVISION,
  CONFIG_COPIES,
  GROUP,
  LENT_LABELS,
  OF_RELEASE,
  ON_ERROR,
  OUR_PREFIX,
  PLUGIN_TRAFFIC,
  RELEASE,
  REPLACED_POD_METADATA,
  REPLACES,
  ROUTING,
  SELECTOR_POLICY,
  SPARE_POD,
  STABLE_AT_REVISION,
  STALE_POD_METADATA,
  STANDARD_STATUS,
  TARGET_REGISTRATION,
  TEMPLATE_HASH,
  VERIFIED,
  VERIFY_TARGET_GROUPS,
  VERSIONED_CONFIG,
} from './names.js';
import type { KubeObject, Labels } from './object.js';
import type { Problem } from './problem.js';
import { nearest } from './spelling.js';

interface Setting<T> {
  readonly annotation: string;
  /** The values that it takes, in words. */
  readonly values: string;
  readonly read: (text: string) => T | undefined;
  /** For the docs, in Markdown. */
  readonly meaning: string;
}

const flag = (annotation: string, meaning: string): Setting<boolean> => ({
  annotation,
  values: '"true" or "false"',
  read: text => (['true', 'false'].includes(text) ? text === 'true' : undefined),
  meaning,
});

const seconds = (annotation: string, meaning: string): Setting<number> => ({
  annotation,
  values: 'whole seconds, from "0" to "3600"',
  read: text => (/^\d+$/.test(text) && Number(text) <= 3600 ? Number(text) : undefined),
  meaning,
});

const OBJECT_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** Spaces, line breaks, repeats and a last comma are what templates leave behind. So is a list with nothing in it. */
const names = (
  annotation: string,
  kind: string,
  most: number,
  meaning: string,
): Setting<readonly string[]> => ({
  annotation,
  values: `names of ${kind}s, joined by commas, and at most ${most}`,
  read: text => {
    const given = [...new Set(text.split(',').map(name => name.trim()))].filter(Boolean);
    return given.length <= most && given.every(name => OBJECT_NAME.test(name)) ? given : undefined;
  },
  meaning,
});

const hook = (name: Hook, when: string): Setting<string> => ({
  annotation: HOOK_SETTINGS[name],
  values: 'the name of one AnalysisTemplate',
  read: text => (OBJECT_NAME.test(text.trim()) ? text.trim() : undefined),
  meaning: `A [hook](hooks.md) that runs ${when}`,
});

export const SETTINGS = {
  selectorPolicy: flag(
    SELECTOR_POLICY,
    'An [admission policy](gitops.md#the-selector-policy) keeps its pins in Services',
  ),
  standardStatus: flag(
    STANDARD_STATUS,
    'Its status has [the form that Helm and Flux read](gitops.md#standard-status)',
  ),
  targetRegistrationSeconds: seconds(
    TARGET_REGISTRATION,
    'How long [an ALB takes to register pods](routers/alb.md#target-registration); 60 by default',
  ),
  verifyTargetGroups: flag(
    VERIFY_TARGET_GROUPS,
    'Its weights and targets are [verified with AWS](routers/alb.md#target-group-verification)',
  ),
  versionedConfig: names(
    VERSIONED_CONFIG,
    'ConfigMap',
    20,
    'An edit of one of them [is a new revision](versioned-config.md)',
  ),
  before: hook('before', 'before a new revision gets any pod'),
  'first-deploy': hook('first-deploy', "once the first revision's pods are up"),
  after: hook('after', 'after a revision has become the stable one'),
  'on-abort': hook('on-abort', 'once an aborted revision has lost its traffic'),
  onError: {
    annotation: ON_ERROR,
    values: '"pause" or "abort"',
    read: (text: string) => (['pause', 'abort'] as const).find(value => value === text),
    meaning: 'What becomes of an update whose [metrics cannot be measured](on-error.md); abort by default',
  },
  group: names(GROUP, 'Rollout', 20, 'They [move and abort together](groups.md). Each member lists them all'),
  release: {
    annotation: RELEASE,
    values: 'a name of 1 to 100 characters, on one line',
    read: (text: string) => /^.{1,100}$/.exec(text.trim())?.[0],
    meaning: 'Which release of its [group](groups.md) the pod template belongs to',
  },
} satisfies Record<string, Setting<unknown>>;

export type RolloutSettings = {
  readonly [Name in keyof typeof SETTINGS]?: ReturnType<(typeof SETTINGS)[Name]['read']>;
};

/** One setting, for whoever has no use for the rest or for their problems. */
export function settingOf<Name extends keyof RolloutSettings>(
  name: Name,
  { metadata }: KubeObject,
): RolloutSettings[Name] {
  const { annotation, read } = SETTINGS[name];
  const text = metadata.annotations[annotation];
  return text === undefined ? undefined : (read(text) as RolloutSettings[Name]);
}

/** The field that a problem with a setting names. */
export const settingField = (annotation: string): string => `metadata.annotations[${annotation}]`;

/** Tools that roll back may copy a ReplicaSet's annotations to its owner. These mean nothing there. */
const RECORDS = [
  STABLE_AT_REVISION,
  ABORTED_AT_REVISION,
  REPLACES,
  ROUTING,
  PLUGIN_TRAFFIC,
  VERIFIED,
  TEMPLATE_HASH,
  STALE_POD_METADATA,
  REPLACED_POD_METADATA,
  LENT_LABELS,
  CONFIG_COPIES,
  SPARE_POD,
  OF_RELEASE,
];

/** A setting that cannot be read is a problem, and leaves the controller's default in force. */
export function readSettings(
  annotations: Labels,
  defaults?: RolloutSettings,
): { settings: RolloutSettings; problems: Problem[] } {
  const results = Object.entries(annotations)
    .filter(([key]) => key.startsWith(OUR_PREFIX) && !RECORDS.includes(key))
    .slice(0, MAX_READ)
    .map(([key, text]) => readSetting(key, text));
  const given = results.filter(E.isRight).map(({ right }) => right);
  return {
    settings: { ...defaults, ...Object.fromEntries(given) },
    problems: results.filter(E.isLeft).map(({ left }) => left),
  };
}

/** More than there are settings, so with this many the Rollout is invalid whatever the rest say. */
const MAX_READ = 50;

function readSetting(key: string, text: string): E.Either<Problem, [string, unknown]> {
  const field = settingField(key);
  const [name, setting] = Object.entries(SETTINGS).find(([, { annotation }]) => annotation === key) ?? [];
  if (name && setting) {
    const value = setting.read(text);
    return value === undefined
      ? E.left({ field, message: `must be ${setting.values}` })
      : E.right([name, value]);
  }
  // A misspelt setting that did nothing could leave a safeguard off.
  const meant = nearest(
    key,
    Object.values(SETTINGS).map(({ annotation }) => annotation),
  );
  const message = `is not a setting of Glidepath${meant ? ` (did you mean ${meant}?)` : ''}`;
  return E.left({ field, message, fix: meant ? 'correct its name' : 'remove it' });
}

export const settingsTable = (): string =>
  [
    '| Annotation | Values | Meaning |',
    '| - | - | - |',
    ...Object.values(SETTINGS).map(
      ({ annotation, values, meaning }) => `| \`${annotation}\` | ${values} | ${meaning} |`,
    ),
  ].join('\n');
