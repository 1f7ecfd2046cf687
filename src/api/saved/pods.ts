import * as E from 'fp-ts/lib/Either.js';
import { renameConfigMaps } from '../config-references.js';
import { fields, hide, keep, keepIf, kept, only, selector, type Saver } from './censor.js';
import { credentialsIn, mayQuote } from '../credentials.js';
import { inGoForm, podHashes, podSpecDigest } from '../hash/index.js';
import { POD_HASH_LABEL } from '../names.js';
import { isObject } from '../schema/codec.js';
import { message } from './messages.js';
import { podMetadata } from './metadata.js';

const name = keepIf(/^[\w.-]*$/);
const image = keepIf(/^[\w./:-]*(@sha\d+:[\da-f]+)?$/);
const containers = fields({ containers: fields({ name, image, env: fields({ name }) }) });

const term = fields({ labelSelector: selector, ...kept('namespaces topologyKey') });
const weightedTerm = fields({ weight: keep, podAffinityTerm: term });

/** Only the terms that keep pods from a revision's nodes, which the digest of a pod spec leaves out. */
const avoiding =
  (saver: Saver): Saver =>
  (terms, censor) =>
    Array.isArray(terms)
      ? saver(
          terms.filter(each => JSON.stringify(each).includes(`"${POD_HASH_LABEL}"`)),
          censor,
        )
      : undefined;

const affinity = fields({
  affinity: fields({
    podAntiAffinity: fields({
      preferredDuringSchedulingIgnoredDuringExecution: avoiding(weightedTerm),
      requiredDuringSchedulingIgnoredDuringExecution: avoiding(term),
    }),
  }),
});

/** Only the way from `path` to the field that is of the wrong type, so that the same fault is found again. */
const wayTo =
  (field: string, path: string): Saver =>
  (value, censor) => {
    if (path === field) {
      if (typeof value === 'object') return hide(value, censor);
      return (mayQuote(path, JSON.stringify(value).replaceAll('"', '')) ? keep : hide)(value, censor);
    }
    const follow = (next: string, member: unknown): unknown =>
      [`${next}.`, `${next}[`].some(start => `${field}.`.startsWith(start))
        ? wayTo(field, next)(member, censor)
        : undefined;
    if (Array.isArray(value)) return value.map((item, index) => follow(`${path}[${index}]`, item) ?? null);
    if (!isObject(value)) return undefined;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, follow(`${path}.${key}`, member)]),
    );
  };

/** The rules only ask whether two pod specs are the same, so one placeholder stands for all that is left out. */
const podSpec: Saver = (spec, censor) => {
  if (!isObject(spec)) return hide(spec, censor);
  for (const text of credentialsIn(spec)) censor.hidden.add(text);
  const hashes = podHashes({ spec }, undefined);
  if (E.isLeft(hashes)) {
    const { length } = Array.isArray(spec.containers) ? spec.containers : [];
    const faulty = wayTo(hashes.left.field, 'spec.template.spec')(spec, censor) as Record<string, unknown>;
    return { ...faulty, containers: faulty.containers ?? Array.from({ length }, () => ({})) };
  }
  // The rules rename these, and two pod specs that were the same after that must still be so.
  const volumes: object[] = [];
  const { spec: rest } = renameConfigMaps({ spec }, name => {
    if (!censor.versioned.has(name)) return name;
    volumes.push({ name: `config-${volumes.length}`, configMap: { name: keep(name, censor) } });
    return 'versioned';
  });
  const saved = {
    ...(volumes.length > 0 && { volumes }),
    ...(containers(spec, censor) as object),
    ...(affinity(spec, censor) as object),
    schedulerName: `hidden-${censor.numberOf(podSpecDigest(rest))}`,
  };
  // A rule acts on a pod spec that is not in Go's form.
  return inGoForm(spec) ? saved : (inGoForm(saved) ?? saved);
};

export const podTemplate = fields({ metadata: podMetadata, spec: podSpec });

export const conditions = fields({
  ...kept('type status reason lastUpdateTime lastTransitionTime'),
  message,
});

const containerStatus = fields({
  ...kept('name ready started restartCount'),
  image,
  state: fields({ waiting: fields({ reason: keep, message }), running: only('startedAt') }),
  lastState: fields({ terminated: only('reason exitCode') }),
});

export const POD: Readonly<Record<string, Saver>> = {
  spec: fields({ readinessGates: only('conditionType'), initContainers: only('name restartPolicy') }),
  status: fields({
    phase: keep,
    conditions,
    initContainerStatuses: containerStatus,
    containerStatuses: containerStatus,
  }),
};
