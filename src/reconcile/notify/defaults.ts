import type { Condition, Template } from './config.js';

/** The templates and triggers that need no configuration. A ConfigMap entry of the same name replaces one. */

const NAME = '{{.rollout.metadata.namespace}}/{{.rollout.metadata.name}}';
const REVISION = 'revision {{index .rollout.metadata.annotations "rollout.argoproj.io/revision"}}';
const CAUSE = '{{with .rollout.status.message}} ({{.}}){{end}}';
const EVENT = '{{with .event}}: {{.message}}{{end}}';
const IMAGES =
  '{{with .rollout.spec.template}}{{range $i, $c := .spec.containers}}{{if $i}}, {{end}}{{$c.image}}{{end}}{{end}}';

const TONES = {
  good: { color: '#2e9e5b', card: 'Good', severity: 'info' },
  plain: { color: '#4a7fc1', card: 'Default', severity: 'info' },
  waiting: { color: '#d9a21b', card: 'Warning', severity: 'warning' },
  bad: { color: '#c93838', card: 'Attention', severity: 'error' },
};

function template(tone: keyof typeof TONES, headline: string, detail = ''): Template {
  const { color, card, severity } = TONES[tone];
  const title = `${NAME}: ${headline}`;
  const message = title + detail;
  const attachments = `[{"color": "${color}", "fields": [{"title": "Images", "value": "${IMAGES}"}]}]`;
  const teams = { themeColor: card, title: NAME, facts: `[{"name": "Images", "value": "${IMAGES}"}]` };
  return {
    message,
    slack: { attachments },
    mattermost: { attachments },
    teams,
    'teams-workflows': teams,
    email: { subject: title, body: `${message}\n\nImages: ${IMAGES}\n` },
    pagerdutyv2: { summary: message, severity, source: NAME },
    opsgenie: { description: `${message}\n\nImages: ${IMAGES}` },
  };
}

export const DEFAULT_TEMPLATES: Readonly<Record<string, Template>> = {
  'rollout-completed': template('good', `${REVISION} is released`),
  'rollout-aborted': template('bad', `the update to ${REVISION} was aborted`, CAUSE),
  'rollout-paused': template('waiting', `the update to ${REVISION} is paused`, CAUSE),
  'progress-deadline-exceeded': template('bad', `${REVISION} missed its progress deadline`, CAUSE),
  'rollout-unavailable': template(
    'bad',
    'too few pods are available',
    ' ({{.rollout.status.availableReplicas | default 0}} of {{.rollout.spec.replicas}})',
  ),
  'rollout-updated': template('plain', `${REVISION} has started`),
  'rollout-step-completed': template('plain', `${REVISION} finished a step`, EVENT),
  'scaling-replica-set': template('plain', 'a ReplicaSet was resized', EVENT),
  'analysis-run-running': template('plain', `an analysis of ${REVISION} is running`, EVENT),
  'analysis-run-failed': template('bad', `an analysis of ${REVISION} failed`, EVENT),
  'analysis-run-error': template('bad', `an analysis of ${REVISION} could not measure`, EVENT),
};

export const DEFAULT_TRIGGERS: Readonly<Record<string, readonly Condition[]>> = Object.fromEntries(
  Object.keys(DEFAULT_TEMPLATES).map(name => [`on-${name}`, [{ send: [name] }]]),
);

/** For a subscription that names no trigger: how an update ends, and when a person is needed. */
export const USUAL_TRIGGERS: readonly string[] = [
  'on-rollout-completed',
  'on-rollout-aborted',
  'on-rollout-paused',
  'on-progress-deadline-exceeded',
  'on-rollout-unavailable',
];
