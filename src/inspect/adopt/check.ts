/** Holds what `adopt` writes to `lint`, before anyone sees it. */
import * as E from 'fp-ts/lib/Either.js';
import { Catalog } from '../../api/catalog.js';
import type { Finding, Manifest } from '../../api/manifest.js';
import { DEFINED_ELSEWHERE } from '../../api/names.js';
import type { Authored, Commented } from '../../routers/common/adoption.js';
import { lint } from '../lint/index.js';
import { validate } from '../lint/validation.js';
import { FileView } from '../lint/view.js';
import type { Move, Stage } from './stages.js';
import { counterpartOf, type Survey } from './survey.js';
import { titleOf } from './words.js';

function manifestOf(authored: Authored): Manifest {
  const { apiVersion, kind, metadata } = authored;
  const object = JSON.parse(JSON.stringify(authored)) as Authored;
  return {
    apiVersion,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
    object,
    at: () => ({ file: titleOf(authored) }),
  };
}

const objectsOf = (stages: readonly Stage[]) =>
  stages.flatMap(({ manifests }) => manifests.map(({ object }) => object));

/** Names on the Rollout what it refers to and the output leaves out, so that the output passes `lint` alone too. */
function declaring({ object, comment }: Commented, written: readonly Authored[]): Commented {
  const files = new FileView(new Catalog(written.map(manifestOf)));
  const absent = validate(manifestOf(object), files).flatMap(({ missing }) =>
    missing ? `${missing.kind}/${missing.name}` : [],
  );
  const annotations = { [DEFINED_ELSEWHERE]: [...new Set(absent)].join(', ') };
  return { comment, object: { ...object, metadata: { ...object.metadata, annotations } } };
}

const sentenceOf = ({ file, field, message, fix }: Finding) =>
  `${[file, field, message].filter(Boolean).join(': ')}${fix ? `. To mend that, ${fix}.` : ''}`;

/** `judged` is an object that the caller warns of itself, as it knows which of its fields the server filled in. */
export function checked(survey: Survey, drafts: readonly Stage[], judged?: Authored): E.Either<string, Move> {
  const written = objectsOf(drafts);
  const replaced = new Set(written.map(object => counterpartOf(survey, object)));
  const ours = written.map(manifestOf);
  const theirs = survey.found.filter(each => !replaced.has(each)).map(({ object }) => manifestOf(object));
  const findings = lint({ manifests: [...theirs, ...ours], faults: [] }, undefined, manifest =>
    ours.includes(manifest),
  );
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (errors.length > 0)
    return E.left(['the Rollout would not be valid:', ...errors.map(sentenceOf)].join('\n- '));
  return E.right({
    stages: drafts.map(({ name, manifests }) => ({
      name,
      manifests: name === 'rollout' ? manifests.map(rollout => declaring(rollout, written)) : manifests,
    })),
    warnings: findings.filter(({ file }) => !judged || file !== titleOf(judged)).map(sentenceOf),
  });
}
