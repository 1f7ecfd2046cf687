import { readFileSync } from 'node:fs';
import { readSettings, settingsTable } from '../../../src/api/rollout-settings.js';

test("a Rollout's annotation overrules the controller's default", () => {
  const defaults = { selectorPolicy: true, standardStatus: true };
  expect(readSettings({ 'glidepath.dev/standard-status': 'false', other: 'x' }, defaults)).toEqual({
    settings: { selectorPolicy: true, standardStatus: false },
    problems: [],
  });
});

test.each([
  ['glidepath.dev/standard-status', 'yes', 'must be "true" or "false"'],
  [
    'glidepath.dev/standard-staus',
    'true',
    'is not a setting of Glidepath (did you mean glidepath.dev/standard-status?)',
  ],
  ['glidepath.dev/colour', 'red', 'is not a setting of Glidepath'],
])('the annotation %s: %s is a problem, and leaves the default in force', (key, value, message) => {
  expect(readSettings({ [key]: value }, { standardStatus: false })).toMatchObject({
    settings: { standardStatus: false },
    problems: [{ field: `metadata.annotations[${key}]`, message }],
  });
});

test("Glidepath's own records, and the sandbox's annotations, are not taken for settings", () => {
  const annotations = {
    'glidepath.dev/template-hash': 'abc',
    'notified.glidepath.dev/told': '{}',
    'sandbox.glidepath.dev/ready': 'false',
  };
  expect(readSettings(annotations)).toEqual({ settings: {}, problems: [] });
});

test('the docs list the settings that the code has (if not, run `npm run generate`)', () => {
  const unpadded = readFileSync('docs/rollout.md', 'utf8').replace(/ +/g, ' ').replace(/--+/g, '-');
  expect(unpadded).toContain(`\n\n${settingsTable()}\n\n`);
});
