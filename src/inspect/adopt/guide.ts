/** What a person does with the manifests, and how to undo it. */
import type { Deployer } from '../../api/deployers.js';
import { DEPLOYMENTS } from '../../api/resources.js';
import type { Authored } from '../../routers/common/adoption.js';
import { valueAt } from '../../simulation/json.js';
import type { App } from './app.js';
import { lastApplied } from './authored.js';
import { warningsAbout } from './deployment.js';
import type { Gates } from './gates/subject.js';
import { FIRST_WEIGHT } from './rollout.js';
import { referenceField } from './scalers.js';
import type { Move, Stage } from './stages.js';
import { counterpartOf, groupOf, mayBeIn, type Found, type Survey } from './survey.js';
import { undoing } from './undo.js';
import { allOf, sayIf, titleOf } from './words.js';

/** How to write commands that reach the right cluster. */
export interface Shell {
  /** `args` is quoted already. Without `namespace`, the objects name their own. */
  kubectl(args: string, namespace: string | undefined): string;
  glidepath(args: string, namespace: string | undefined): string;
  quoted(word: string): string;
  /** Undefined if the manifests went to standard output. */
  fileOf(stage: Stage): string | undefined;
}

export interface Step {
  readonly text: string;
  readonly commands: readonly string[];
}

export interface Guide {
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  readonly steps: readonly Step[];
  readonly wayBack: readonly Step[];
}

export const objectsIn = (stages: readonly Stage[], ...names: Stage['name'][]): Authored[] =>
  stages
    .filter(({ name }) => names.includes(name))
    .flatMap(({ manifests }) => manifests.map(({ object }) => object));
const titlesOf = (objects: readonly Authored[]) => allOf(objects.map(titleOf));
export const stepIf = (holds: unknown, text: string, ...commands: string[]): Step[] =>
  holds ? [{ text, commands }] : [];

export const installWarnings = ({ unserved }: Survey): string[] =>
  sayIf(
    unserved.some(({ kind }) => kind === 'Rollout'),
    'The cluster has no CRD for Rollouts. Install Glidepath before you apply anything.',
  );

/** The steps that apply the manifests: one for all that were printed, or else one for each stage's file. */
export function applying({ namespace }: Survey, stages: readonly Stage[], shell: Shell) {
  const apply = (file: string, objects: readonly Authored[]) =>
    shell.kubectl(
      `apply -f ${file}`,
      objects.every(object => mayBeIn(namespace, object)) ? namespace : undefined,
    );
  const inTurn = (stageName: Stage['name'], text: (titles: string) => string) =>
    stages
      .filter(stage => stage.name === stageName)
      .flatMap(stage => {
        const [file, objects] = [shell.fileOf(stage), objectsIn([stage], stageName)];
        return stepIf(file, text(titlesOf(objects)), apply(shell.quoted(file ?? ''), objects));
      });
  const atOnce = stepIf(
    stages.some(stage => !shell.fileOf(stage)),
    'Save the manifests and apply them. They are in a safe order, and --output-dir writes a file for each stage.',
    apply('FILE', objectsIn(stages, 'additions', 'routes', 'rollout', 'scaler')),
  );
  return { atOnce, inTurn };
}

/** A kubectl command on one object. */
export function kubectlOn(
  shell: Shell,
  { namespace }: Survey,
  verb: string,
  object: Authored,
  rest = '',
): string {
  const kind = [object.kind.toLowerCase(), groupOf(object)].filter(Boolean).join('.');
  return shell.kubectl(
    `${verb} ${shell.quoted(`${kind}/${object.metadata.name}`)}${rest}`,
    object.metadata.namespace ?? namespace,
  );
}

export function guideTo(app: App, { stages, warnings }: Move, gates: Gates | undefined, shell: Shell): Guide {
  const { survey, deployment, traffic, scaling, services } = app;
  const { replicas } = deployment.spec;
  const changed = objectsIn(stages, 'routes', 'scaler').flatMap(
    object => counterpartOf(survey, object) ?? [],
  );
  return {
    warnings: [
      ...installWarnings(survey),
      ...warningsAbout(survey, deployment, services.length > 0),
      ...traffic.warnings,
      ...scaling.warnings,
      ...changed.flatMap(({ object, owner }) =>
        sayIf(
          owner,
          `${owner?.kind ?? ''} ${owner?.name ?? ''} controls ${titleOf(object)}, and may undo the change. Make it there.`,
        ),
      ),
      ...warnings,
    ],
    notes: [
      ...traffic.notes,
      ...sayIf(
        survey.source === 'files' && !scaling.isAutomatic && replicas !== undefined,
        `These files hold no autoscaler, so the Rollout has their size of ${replicas ?? 1}. If the cluster runs more pods, correct that first.`,
      ),
      ...sayIf(
        !traffic.steered && !scaling.isAutomatic && (replicas ?? 1) < 4,
        `With ${replicas ?? 1} ${(replicas ?? 1) > 1 ? 'replicas' : 'replica'}, one canary pod is more than the ${FIRST_WEIGHT}% of the first step.`,
      ),
      ...(gates?.notes ?? []),
      ...deployerNotes(app, changed),
    ],
    steps: stepsOf(app, stages, changed, shell),
    wayBack: wayBack(app, stages, shell),
  };
}

export const nameOf = ({ tool, kind, name }: Deployer) => (name ? `${tool} ${kind} ${name}` : tool);

export const isHelms = (deployer?: Deployer) => deployer?.tool === 'Helm' || deployer?.kind === 'HelmRelease';

/** The annotation with which it leaves an object that it no longer deploys. */
function keeping(deployer: Deployer): string {
  if (isHelms(deployer)) return 'helm.sh/resource-policy=keep';
  return deployer.tool === 'Flux'
    ? 'kustomize.toolkit.fluxcd.io/prune=disabled'
    : 'argocd.argoproj.io/sync-options=Prune=false';
}

export const GITOPS = 'docs/gitops.md';

function deployerNotes({ survey, traffic: { steered, routing } }: App, changed: readonly Found[]): string[] {
  const byDeployer = new Map<string, Authored[]>();
  for (const { object, deployer } of changed)
    if (deployer) byDeployer.set(nameOf(deployer), [...(byDeployer.get(nameOf(deployer)) ?? []), object]);
  const tools = new Set([steered?.stable, ...changed].map(each => each?.deployer?.tool));
  const steeredOnes = `Service ${steered?.stable.name ?? ''}${routing ? " and the routes' weights" : ''}`;
  return [
    ...[...byDeployer].map(
      ([deployer, objects]) =>
        `${deployer} deploys ${titlesOf(objects)}, and would undo a change made with kubectl. Make the change in its chart or repository instead.`,
    ),
    ...sayIf(
      byDeployer.size > 0,
      `If a chart has no value for the change, keep the printed object with the Rollout, and turn the object off in the chart. That deletes it, unless you first give the live one the annotation ${allOf(changed.flatMap(({ deployer }) => (deployer ? keeping(deployer) : [])))}.`,
    ),
    ...sayIf(
      changed.some(({ deployer }) => deployer?.tool === 'Helm'),
      'If kubectl makes the change and the chart does not, Helm 4 fails each upgrade with a conflict.',
    ),
    ...sayIf(
      steered && tools.has('Argo CD'),
      `Glidepath will edit the selector of ${steeredOnes}. Give the Argo CD Application the ignoreDifferences of ${GITOPS} first.`,
    ),
    ...sayIf(
      steered && tools.has('Flux'),
      `Glidepath will edit the selector of ${steeredOnes}, which Flux resets at each interval unless they have the annotation kustomize.toolkit.fluxcd.io/ssa: IfNotPresent. See ${GITOPS}.`,
    ),
    ...sayIf(
      steered?.stable.deployer?.tool === 'Helm',
      `Glidepath will edit the selector of Service ${steered?.stable.name ?? ''}. Without the selector policy, \`helm upgrade\` then needs --server-side=false in Helm 4. See ${GITOPS}.`,
    ),
    ...sayIf(
      survey.workload.deployer && survey.workload.deployer.tool !== 'Argo CD' && routing?.added.length,
      `In one sync, a route may be applied a moment before ${titlesOf(routing?.added.map(({ object }) => object) ?? [])}, which it leads to. So deploy the additions first.`,
    ),
  ];
}

/** Whether the manifest that the Deployment comes from has `replicas`, if that can be told. */
function declaresReplicas({ raw, isLive }: Found): boolean | undefined {
  const source = isLive ? lastApplied(raw) : raw;
  return source === undefined ? undefined : valueAt(source, ['spec', 'replicas']) !== undefined;
}

function stepsOf(
  { survey, scaling }: App,
  stages: readonly Stage[],
  changed: readonly Found[],
  shell: Shell,
): Step[] {
  const { namespace, workload: deployment } = survey;
  const { name } = deployment.object.metadata;
  const { atOnce, inTurn } = applying(survey, stages, shell);
  const scaler = inTurn('scaler', titles => `Aim ${titles} at the Rollout.`);

  const isDeclared = declaresReplicas(deployment);
  const { deployer } = deployment;
  const home = deployer ? `what ${nameOf(deployer)} deploys` : 'its manifest';
  const value = isHelms(deployer) ? ' (in most charts, replicaCount)' : '';
  // The notes speak of those that a tool deploys.
  const byHand = changed.filter(each => !each.deployer && !each.owner).map(({ object }) => object);
  return [
    ...atOnce,
    ...inTurn('additions', titles => `Add ${titles}. No traffic moves.`),
    ...inTurn('routes', titles => `Change ${titles}. All requests still go to the pods that serve now.`),
    ...inTurn(
      'rollout',
      () => "Add the Rollout. It starts as many pods again, and only then stops the Deployment's.",
    ),
    ...(scaling.fightsDrain ? scaler : []),
    {
      text: 'Wait until the Rollout is Healthy.',
      commands: [shell.glidepath(`status ${shell.quoted(name)}`, namespace)],
    },
    ...(scaling.fightsDrain ? [] : scaler),
    ...stepIf(
      byHand.length > 0,
      `Copy the changes to ${titlesOf(byHand)} into your own manifests. Otherwise their next apply undoes the changes.`,
    ),
    ...stepIf(
      isDeclared !== false,
      `Only now, ${isDeclared ? '' : "if the Deployment's replicas are set there, "}set ${isDeclared ? "the Deployment's replicas" : 'them'} to 0 in ${home}${value}, or each ${deployer ? 'sync' : 'apply'} starts its pods again. Do not just remove the field, which resets it to 1.`,
    ),
  ];
}

/** Each step leaves a full set of pods behind the Service. */
function wayBack({ survey, traffic: { steered } }: App, stages: readonly Stage[], shell: Shell): Step[] {
  const name = shell.quoted(survey.workload.object.metadata.name);
  const kubectl = (args: string) => shell.kubectl(args, survey.namespace);
  const on = (verb: string, object: Authored, rest?: string) => kubectlOn(shell, survey, verb, object, rest);
  const patch = (spec: object) => ` --type merge -p ${shell.quoted(JSON.stringify({ spec }))}`;
  const jsonPatch = (operations: readonly object[]) =>
    ` --type json -p ${shell.quoted(JSON.stringify(operations))}`;
  const status = shell.glidepath(`status ${name}`, survey.namespace);
  const routes = objectsIn(stages, 'routes');
  const { apiVersion, kind } = DEPLOYMENTS;
  const unsteered = [{ op: 'replace', path: '/spec/strategy', value: { canary: {} } }];
  return [
    {
      text: "Stop any sync of these objects. See that the Rollout is Healthy, so that the Deployment's template is the one that serves. Then bring the Deployment's pods up beside it.",
      commands: [
        status,
        kubectl(`patch rollout/${name}${patch({ workloadRef: { scaleDown: 'never' } })}`),
        kubectl(
          `scale deployment/${name} --replicas "$(${kubectl(`get rollout/${name} -o 'jsonpath={.spec.replicas}'`)})"`,
        ),
        kubectl(`rollout status deployment/${name}`),
      ],
    },
    ...stepIf(
      declaresReplicas(survey.workload) !== false,
      `If the Deployment's manifest has replicas: 0, put its replicas back now. From here on, applying that 0 would stop every pod.${survey.workload.deployer?.tool === 'Helm' ? ' In Helm 4, the first `helm upgrade` to another size needs --force-conflicts, as kubectl has set it.' : ''}`,
    ),
    ...stepIf(
      steered,
      `Have the Rollout let go of Service ${steered?.stable.name ?? ''}, which then selects both sets of pods.`,
      kubectl(`patch rollout/${name}${jsonPatch(unsteered)}`),
      status,
    ),
    ...objectsIn(stages, 'scaler').map(scaler => ({
      text: `Aim ${titleOf(scaler)} at the Deployment.`,
      commands: [on('patch', scaler, patch({ [referenceField(scaler)]: { apiVersion, kind } }))],
    })),
    ...stepIf(
      routes.length > 0,
      `Put ${titlesOf(routes)} back as before the move. If a patch fails, the route was edited since, so do it by hand. Do not go on until that is done: a route to a deleted backend can fail every request.`,
      ...routes.flatMap(route => {
        const operations = undoing(counterpartOf(survey, route)?.object ?? route, route);
        return operations.length > 0 ? on('patch', route, jsonPatch(operations)) : [];
      }),
    ),
    {
      text: 'Delete what was added. Undo the move in your own manifests too, before they are applied or synced again.',
      commands: [
        kubectl(`delete rollout/${name}`),
        ...objectsIn(stages, 'additions')
          .reverse()
          .map(object => on('delete', object)),
      ],
    },
  ];
}
