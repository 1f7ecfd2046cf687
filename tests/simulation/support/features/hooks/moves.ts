import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES, JOBS } from '../../../../../src/api/resources.js';
import { targetOfStored } from '../../../../../src/simulation/api-server.js';
import { at, SECOND } from '../../release.js';
import { mingle } from '../mingle.js';
import { annotationOf, ARGS, hookOf, HOOKS, isGoing, TEMPLATES } from './objects.js';

export const moves = {
  setHook: (scene, hook, template) => scene.annotate({ [annotationOf(hook)]: template || null }),
  /** A `needy` one asks for an argument that no hook gets. */
  setTemplate({ server }, name, how) {
    const target = at(ANALYSIS_TEMPLATES, name);
    const args = how === 'needy' ? [...ARGS, { name: 'database' }] : ARGS;
    const metric =
      how === 'needy' ? { name, provider: { web: { url: 'http://{{args.database}}' } } } : TEMPLATES[name];
    const body = { spec: { args, metrics: [metric] } };
    if (how === 'deleted') server.delete(target);
    else if (server.get(target)) server.update(target, body);
    else server.create(target, body);
  },
  /** All goes well until that hook is under way, or for a minute. */
  awaitHook(scene, hook) {
    scene.cluster.run(60 * SECOND, () =>
      scene.runs.some(run => hookOf(run) === hook && run.status && isGoing(run)),
    );
  },
  harmHook({ server, runs, jobs }, how) {
    const run = runs.findLast(hookOf);
    if (!run) return;
    const target = targetOfStored(ANALYSIS_RUNS, run);
    const job = jobs.findLast(({ metadata }) => metadata.ownerReferences?.[0].uid === run.metadata.uid);
    const status = { conditions: [{ type: 'Failed', status: 'True' }] };
    if (how === 'terminate') server.update(target, { spec: { terminate: true } });
    if (how === 'delete') server.delete(target);
    if (how === 'deleteJob' && job) server.delete(targetOfStored(JOBS, job));
    if (how === 'failJob' && job && !job.status) server.update(targetOfStored(JOBS, job), { status });
  },
  refuseRuns: scene => (scene.refused = 'AnalysisRun'),
};

export function draw(history, dice) {
  const template = () => dice.oneOf('task', 'task', 'call');
  const image = () => ['setImage', dice.oneOf('web:1', 'web:2', 'web:3', 'web:6')];
  const proceed = () => [
    'proceed',
    dice.between(1, 10),
    ...(dice.chance(0.5) ? [dice.oneOf('lost-request', 'lost-reply', 'late-reply')] : []),
  ];
  const meanwhile = () => dice.oneOf([], [proceed()], [proceed()], [['run', dice.oneOf(0, 6, 25, 90)]]);
  const reach = {
    before: () => [image(), ['awaitHook', 'before']],
    after: () => [image(), ['run', 6], ['promoteFull'], ['awaitHook', 'after']],
    'on-abort': () => [image(), ['run', dice.oneOf(6, 40)], ['abort'], ['awaitHook', 'on-abort']],
  };
  const mishap = () =>
    dice.weighted([
      [4, () => [[dice.oneOf('abort', 'retry', 'promote', 'promoteFull', 'skipStep')]]],
      [2, () => [['abort'], ...meanwhile(), ['retry']]],
      [3, () => [image()]],
      [1, () => [image(), ...meanwhile(), ['setImage', 'web:1']]],
      [4, () => [['harmHook', dice.oneOf('terminate', 'delete', 'deleteJob', 'failJob')]]],
      [
        2,
        () => [['measure', 'Failed'], ['run', 25], ['measure', 'Successful'], ...dice.oneOf([], [['retry']])],
      ],
      [3, () => [proceed(), dice.oneOf(['crash', 0], ['failOver', 0], ['loseStatus'])]],
      [1, () => [dice.oneOf(['deleteStable'], ['pause', true], ['scale', 0], ['scale', 7])]],
      [0.7, () => [['remakeRollout', dice.oneOf('background', 'orphan', 'restored'), dice.oneOf(0, 2, 8)]]],
      [0.5, () => [['lend', dice.between(1, 12), dice.between(1, 12)]]],
      [1.5, () => [[dice.oneOf('silence', 'silence', 'deny'), 'AnalysisRun'], ...meanwhile(), image()]],
    ])[1]();
  const spoil = name => ['setTemplate', name, dice.oneOf('deleted', 'needy')];
  const table = [
    [
      10,
      () => [...reach[dice.oneOf('before', 'before', 'after', 'on-abort')](), ...mishap(), ...meanwhile()],
    ],
    [3, () => [['setHook', dice.oneOf(...HOOKS), dice.oneOf('', template())], ...meanwhile()]],
    [0.5, () => [spoil(template()), ...meanwhile()]],
    [1.5, () => [spoil('task'), ...mishap(), ...meanwhile(), ['setTemplate', 'task']]],
    [1, () => [['refuseRuns'], ...mishap(), ...meanwhile()]],
    [1, () => [['relist', dice.oneOf('AnalysisRun', 'AnalysisTemplate')]]],
  ];
  const named = HOOKS.filter(() => dice.chance(0.7)).map(hook => ['setHook', hook, template()]);
  const firstDeploy = dice.oneOf(
    [['run', 60]],
    [['run', 60]],
    [],
    [['awaitHook', dice.oneOf('before', 'first-deploy')], ...mishap(), ...meanwhile()],
  );
  const mingled = mingle(history.moves, dice, dice.between(1, 4), table);
  return { ...history, moves: [...named, ...firstDeploy, ...mingled] };
}
