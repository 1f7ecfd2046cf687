import type { Condition, Template } from './config.js';

/** The templates and triggers that need no configuration. A ConfigMap entry of the same name replaces one. */

const NAME = '{{.rollout.metadata.namespace}}/{{.rollout.metadata.name}}';
const NUMBER = '{{index .rollout.metadata.annotations "rollout.argoproj.io/revision"}}';
const REVISION = `revision ${NUMBER}`;
const CAUSE = '{{with .rollout.status.message}} ({{.}}){{end}}';
const EVENT = '{{with .event}}: {{.message}}{{end}}';
const IMAGES =
  '{{with .rollout.spec.template}}{{range $i, $c := .spec.containers}}{{if $i}}, {{end}}{{$c.image}}{{end}}{{end}}';

const STEP = '{{with .update.step}} at {{.}}{{end}}';
const MEASURED = [
  '{{range $i, $m := .update.measurements}}{{if $i}};{{else}}:{{end}} {{$m.metric}} measured `{{$m.value}}`',
  '{{with $m.successCondition}}, and passes if `{{.}}`{{end}}',
  '{{with $m.failureCondition}}, and fails if `{{.}}`{{end}}{{end}}',
].join('');

const ifPerson = (then: string, otherwise = '') =>
  `{{if .update.needsPerson}}${then}{{else}}${otherwise}{{end}}`;
const command = (verb: string, flags = '') =>
  `\`glidepath ${verb} {{.rollout.metadata.name}} -n {{.rollout.metadata.namespace}}${flags}\``;
/** With the revision, a message that is read late cannot promote a newer one. */
const PROMOTE = command('promote', ` --revision ${NUMBER}`);
const NEXT = `. To {{if .update.isInconclusive}}measure again{{else}}go on{{end}}, run ${PROMOTE}. To give up, run ${command('abort')}.`;

const TONES = {
  good: { color: '#2e9e5b', card: 'Good', severity: 'info' },
  plain: { color: '#4a7fc1', card: 'Default', severity: 'info' },
  waiting: { color: '#d9a21b', card: 'Warning', severity: 'warning' },
  bad: { color: '#c93838', card: 'Attention', severity: 'error' },
};

type Tone = typeof TONES.good;

const PAUSED: Tone = {
  color: ifPerson(TONES.waiting.color, TONES.plain.color),
  card: ifPerson(TONES.waiting.card, TONES.plain.card),
  severity: ifPerson(TONES.waiting.severity, TONES.plain.severity),
};

function template(tone: keyof typeof TONES | Tone, headline: string, detail = ''): Template {
  const { color, card, severity } = typeof tone === 'string' ? TONES[tone] : tone;
  const title = `${NAME}: ${headline}`;
  const message = title + detail;
  const attachments = `[{"color": "${color}", "fields": [{"title": "Images", "value": "${IMAGES}"}]}]`;
  const teams = { themeColor: card, title: NAME, facts: `[{"name": "Images", "value": "${IMAGES}"}]` };
  return {
    message,
    slack: { attachments },
    mattermost: { attachments },
    rocketchat: { attachments },
    teams,
    'teams-workflows': teams,
    email: { subject: title, body: `${message}\n\nImages: ${IMAGES}\n` },
    pagerdutyv2: { summary: message, severity, source: NAME },
    alertmanager: {
      labels: {
        namespace: '{{.rollout.metadata.namespace}}',
        rollout: '{{.rollout.metadata.name}}',
        revision: NUMBER,
        severity,
      },
    },
    opsgenie: { description: `${message}\n\nImages: ${IMAGES}` },
  };
}

export const DEFAULT_TEMPLATES: Readonly<Record<string, Template>> = {
  'rollout-completed': template('good', `${REVISION} is released`),
  'rollout-aborted': template('bad', `the update to ${REVISION} was aborted`, MEASURED + CAUSE),
  'rollout-paused': template(
    PAUSED,
    `the update to ${REVISION} is paused${STEP}${ifPerson(' and needs a person', '{{with .update.pauseDuration}} for {{.}}, and then goes on by itself{{end}}')}`,
    MEASURED + CAUSE + ifPerson(NEXT),
  ),
  'progress-deadline-exceeded': template('bad', `${REVISION} missed its progress deadline`, CAUSE),
  'rollout-unavailable': template(
    'bad',
    'too few pods are available',
    ' ({{with .update.emptyBackend}}{{.}}{{else}}{{.rollout.status.availableReplicas | default 0}} of {{.rollout.spec.replicas | default 1}}{{end}})',
  ),
  'steps-bypassed': template('bad', `${REVISION} has got past its steps`, EVENT),
  'rollout-updated': template('plain', `${REVISION} has started`),
  'rollout-step-completed': template(
    'plain',
    `${REVISION} finished {{.update.completedStep | default "a step"}}`,
  ),
  'scaling-replica-set': template('plain', 'a ReplicaSet was resized', EVENT),
  'analysis-run-running': template('plain', `an analysis of ${REVISION} is running`, EVENT),
  'analysis-run-failed': template(
    'bad',
    `an analysis of ${REVISION} failed`,
    MEASURED + '{{with .event}} ({{.message}}){{end}}',
  ),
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
  'on-steps-bypassed',
];
