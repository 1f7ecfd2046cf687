import { SERVICES } from '../../api/resources.js';
import { sharePins } from '../pins.js';
import { ruleForEach, send } from './language.js';
import { namedServices } from './observe.js';
import { optionOf } from './options.js';
import { serviceNamed, type World } from './world.js';

export const hasSelectorPolicy = (w: World): boolean => optionOf(w.observed, 'selectorPolicy') ?? false;

export const shareSelectors = ruleForEach('share-selector', {
  when: w =>
    namedServices(w.spec).flatMap(({ name }) => {
      const service = serviceNamed(w, name);
      if (!service?.hash || !service.managedBy) return [];
      const pins = { resource: SERVICES, field: 'selector', hashes: [service.hash] } as const;
      return sharePins(service, pins, hasSelectorPolicy(w));
    }),
  because: (w, { target }) =>
    `the selector policy is ${hasSelectorPolicy(w) ? 'on' : 'off'} for Service ${target.name}`,
  then: (_, write) => [send(write)],
});
