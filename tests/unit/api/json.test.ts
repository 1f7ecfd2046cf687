import fc from 'fast-check';
import { isDeepStrictEqual } from 'node:util';
import { omitEmpty, sameJson } from '../../../src/api/json.js';

const onTheWire = value => JSON.parse(JSON.stringify(value));

test('sameJson agrees with comparing what would be sent', () => {
  const { value } = fc.letrec(tie => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, '', '0', null, false),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'constructor'), fc.option(tie('value'), { nil: undefined })),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(sameJson(a, b)).toBe(isDeepStrictEqual(onTheWire(a), onTheWire(b)));
      expect(sameJson(a, onTheWire(a))).toBe(true);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('omitEmpty drops undefined members and empty lists at any depth, and zeros only if asked', () => {
  const status = { gone: undefined, list: [{ none: [], count: 0 }], map: {}, off: false };
  expect(omitEmpty(status)).toStrictEqual({ list: [{ count: 0 }], map: {}, off: false });
  expect(omitEmpty(status, value => !value)).toStrictEqual({ list: [{}], map: {} });
});
