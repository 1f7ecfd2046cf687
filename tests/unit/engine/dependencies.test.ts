import fc from 'fast-check';
import { Dependencies } from '../../../src/engine/dependencies.js';

const TOPICS = ['a', 'b', 'c'];

test('a topic wakes exactly the keys whose last plan looked it up', () => {
  const plans = fc.array(fc.tuple(fc.constantFrom('one', 'two', 'three'), fc.subarray(TOPICS)));
  fc.assert(
    fc.property(plans, history => {
      const dependencies = new Dependencies();
      for (const [key, topics] of history) dependencies.replace(key, new Set(topics));
      for (const topic of TOPICS) {
        const expected = [...new Map(history)].filter(([, topics]) => topics.includes(topic));
        expect([...dependencies.on(topic)].sort()).toEqual(expected.map(([key]) => key).sort());
      }
    }),
  );
});
