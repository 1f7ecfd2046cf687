import { escapedArguments, standInsFor } from '../../../src/reconcile/analysis/arguments.js';

const querying = query => ({
  name: 'errors',
  provider: { prometheus: { address: 'http://prometheus', query } },
});

test('each argument that a metric uses gets a stand-in once, and one from a Secret stays what it is', () => {
  const secret = name => ({ name, valueFrom: { secretKeyRef: { name: 'keys', key: name } } });
  const declared = [
    secret('unused'),
    { name: 'app', value: 'web' },
    { name: 'hash', valueFrom: { fieldRef: {} } },
    secret('token'),
  ];
  const metric = querying('{{args.app}} {{  args.token  }} {{args.hash}} {{args.app}} {{ other }}');
  expect(standInsFor(metric, declared)).toEqual([
    { name: 'app', value: '1' },
    secret('token'),
    { name: 'hash', value: '1' },
  ]);
});

test('only an argument whose value escaping changes is named as escaped, and only once', () => {
  const values = new Map([
    ['quoted', 'a"b'],
    ['plain', 'web'],
  ]);
  const metric = querying('up{a="{{args.quoted}}",b="{{args.quoted}}",c="{{args.plain}}"}');
  expect(escapedArguments(metric, values)).toEqual(['quoted']);
  expect(escapedArguments(querying('{{args.missing}}'), values)).toEqual([]);
});
