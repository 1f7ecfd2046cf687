import { CONFIG_MAPS } from '../../../../../src/api/resources.js';
import { targetOfStored } from '../../../../../src/simulation/api-server.js';
import { at, imageOf } from '../../release.js';
import { mingle } from '../mingle.js';
import { copiesIn, holderOfTemplate, LABEL, LIST, namedBy, SOURCES, using } from './objects.js';

const nth = (list, index) => list[index % list.length];
const mount = (scene, names) =>
  scene.server.update(holderOfTemplate(scene), { spec: { template: { spec: using(names) } } });

export const moves = {
  /** As a sync does it, which also brings back a source that is deleted or has lost its label. */
  setConfig({ server }, colour, source = 'settings') {
    const [target, body] = [
      at(CONFIG_MAPS, source),
      { metadata: { labels: { [LABEL]: 'true' } }, data: { colour } },
    ];
    if (server.get(target)) server.update(target, body);
    else server.create(target, body);
  },
  listConfig: (scene, list) => scene.annotate({ [LIST]: list || null }),
  deleteSource: ({ server }, source) => server.delete(at(CONFIG_MAPS, source)),
  unlabelSource: ({ server }, source) =>
    server.update(at(CONFIG_MAPS, source), { metadata: { labels: { [LABEL]: null } } }),
  harmCopy(scene, how, index) {
    const copy = nth(copiesIn(scene).toReversed(), index);
    if (!copy) return;
    const target = targetOfStored(CONFIG_MAPS, copy);
    const metadata = how === 'orphan' ? { ownerReferences: null } : { labels: { [LABEL]: null } };
    if (how === 'delete') scene.server.delete(target);
    else scene.server.update(target, { metadata });
  },
  /** The template becomes that of a revision, with the names of its copies. */
  undo(scene, index) {
    const set = nth(scene.replicaSets, index);
    if (set) mount(scene.setImage(imageOf(set)), namedBy(set));
  },
  nameSources: scene => mount(scene, SOURCES),
  refuseCopies: scene => (scene.refused = 'ConfigMap'),
};

export function draw(history, dice) {
  const source = () => dice.oneOf('settings', 'settings', 'flags');
  const edit = () => ['setConfig', dice.oneOf('red', 'red', 'blue', 'blue', 'green', 'bad'), source()];
  const image = () => ['setImage', dice.oneOf('web:1', 'web:2', 'web:3')];
  const list = () => dice.oneOf('settings', 'settings', 'settings,flags');
  const proceed = () => [
    'proceed',
    dice.between(1, 10),
    ...(dice.chance(0.5) ? [dice.oneOf('lost-request', 'lost-reply', 'late-reply')] : []),
  ];
  const meanwhile = () => dice.oneOf([], [proceed()], [proceed()], [['run', dice.oneOf(0, 6, 25)]]);
  const loseSource = () => [dice.oneOf('deleteSource', 'unlabelSource'), source()];
  const release = () => [edit(), ['run', 6], ['promoteFull'], ['run', dice.oneOf(6, 25, 90)]];
  const undo = () => ['undo', dice.between(0, 2)];
  const table = [
    [6, () => [edit(), ...meanwhile()]],
    [2, () => [edit(), ...meanwhile(), image()]],
    [2, () => [image(), ...meanwhile(), edit()]],
    [2, () => [edit(), proceed(), dice.oneOf(['crash', 0], ['failOver', 0], ['loseStatus'], edit())]],
    [2, release],
    [2, () => [['listConfig', dice.oneOf('', list())], ...meanwhile()]],
    [1, () => [loseSource(), ...meanwhile()]],
    [1, () => [loseSource(), ...meanwhile(), edit()]],
    [3, () => [['harmCopy', dice.oneOf('delete', 'unlabel', 'orphan'), dice.between(0, 2)], ...meanwhile()]],
    [2, () => [undo(), ...meanwhile()]],
    // The undo comes while its revision is being pruned.
    [
      1,
      () => [
        edit(),
        ['run', 6],
        ['promoteFull'],
        proceed(),
        ['silence', history.spec.workloadRef ? 'Deployment' : 'Rollout'],
        undo(),
        ['run', 90],
      ],
    ],
    [0.5, () => [['nameSources']]],
    [1.5, () => [['silence', 'ConfigMap'], edit(), ...dice.oneOf([], [image()]), ...meanwhile()]],
    [0.7, () => [['deny', 'ConfigMap'], ...meanwhile()]],
    [1, () => [['relist', 'ConfigMap']]],
    [0.7, () => [['refuseCopies'], edit(), ...meanwhile()]],
    [1, () => [['remakeRollout', dice.oneOf('background', 'orphan', 'restored'), dice.oneOf(0, 2, 8)]]],
  ];
  const opening = dice.chance(0.85) ? [['listConfig', list()]] : [];
  return { ...history, moves: [...opening, ...mingle(history.moves, dice, dice.between(1, 5), table)] };
}
