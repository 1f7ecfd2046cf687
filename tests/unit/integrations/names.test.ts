import { lookup } from 'node:dns/promises';
import { addressesOf } from '../../../src/integrations/http/names.js';

jest.mock('node:dns/promises', () => ({
  lookup: jest.fn(host =>
    host.startsWith('hung')
      ? new Promise(() => undefined)
      : Promise.resolve([{ address: '127.0.0.1', family: 4 }]),
  ),
}));

test("a namespace whose names hang holds one look-up, and another's names resolve", async () => {
  for (let index = 0; index < 100; index++) void addressesOf(`hung-${index}.invalid`, 'noisy');
  expect(await addressesOf('fine.invalid', 'quiet')).toEqual([{ address: '127.0.0.1', family: 4 }]);
  expect(jest.mocked(lookup).mock.calls.map(([host]) => host)).toEqual(['hung-0.invalid', 'fine.invalid']);
});
