import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';

test.each(RECONCILERS.map(({ kind, ruleNames }) => [kind.resource.kind, ruleNames]))(
  'no two rules of the kind %s share a name',
  (_, names) => {
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  },
);
