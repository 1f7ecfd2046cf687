import { Crowd } from '../../../src/operator/controller/crowd.js';

function crowdOf(size) {
  const crowd = new Crowd();
  for (let key = 0; key < size; key++) crowd.note(String(key), true);
  return crowd;
}

test.each([
  [0, 0],
  [10, 0],
  [30, 10_000],
  [5000, 60_000],
])('%i waiting keys delay the counts by %i ms', (size, delayMs) => {
  expect(crowdOf(size).delayMs()).toBe(delayMs);
});

test('a key counts once, and only until its counts are written', () => {
  const crowd = crowdOf(12);
  crowd.note('0', true);
  crowd.note('1', false);
  expect(crowd.delayMs()).toBe(500);
});
