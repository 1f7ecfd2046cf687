import { inCommanderForm } from '../../../src/cli/arguments.js';
import { createProgram } from '../../../src/cli/program.js';
import { candidates } from '../../../src/cli/setup/complete.js';
import { safeJson, styled, Terminal } from '../../../src/cli/common/terminal.js';
import { table, widthOf } from '../../../src/cli/common/table.js';
import { shortDuration } from '../../../src/cli/common/text.js';

const program = createProgram();
const below = command => command.commands.flatMap(child => [child, ...below(child)]);

test('every help has an example and fits 80 columns', () => {
  for (const command of below(program).filter(command => command.name() !== '__complete')) {
    let help = '';
    command.configureOutput({ writeOut: text => (help += text), getOutHelpWidth: () => 80 }).outputHelp();
    expect(help).toContain('Examples:');
    expect(help.split('\n').filter(line => line.length > 80)).toEqual([]);
  }
});

test.each([
  ['-n shop get --context=a ro web', 'get ro -n shop --context=a web'],
  ['-n=shop status web --watch=false', 'status -n shop web --no-watch'],
  ['promote web --full=false', 'promote web'],
  ['-A list ro -w=true', 'list ro -A -w'],
  ['-n shop create -f x -w=false', 'create -n shop -f x'],
  ['controller --namespaced=false', 'controller --namespaced=false'],
])('"%s" is read as "%s"', (typed, meant) => {
  expect(inCommanderForm(program, typed.split(' ')).join(' ')).toBe(meant);
});

test('completion offers verbs, kinds, flags and choices', async () => {
  expect(await candidates(program, [], 'p')).toEqual(['plan', 'promote', 'pause']);
  expect(await candidates(program, ['-n', 'shop', 'get'], 'e')).toEqual(['experiment']);
  expect(await candidates(program, ['promote'], '--f')).toEqual(['--full']);
  expect(await candidates(program, ['get', 'ro', 'web', '-o'], '')).toEqual(['json', 'yaml']);
  expect(await candidates(program, ['lint'], '--output=j')).toEqual(['--output=json']);
});

test('ages read as in kubectl', () => {
  const seconds = [119, 120, 125, 700, 4 * 3600 + 60, 50 * 3600];
  expect(seconds.map(s => shortDuration(s * 1000))).toEqual(['119s', '2m', '2m5s', '11m', '4h1m', '2d2h']);
});

function printed(stream, env, line) {
  let text = '';
  new Terminal({ ...stream, write: chunk => (text += chunk) }, env).paragraph(line, 2);
  return text;
}

test('colour and wrapping are for a terminal, and NO_COLOR turns colour off', () => {
  const line = [styled('red', 'one'), ' two three'];
  expect(printed({ isTTY: true, columns: 8 }, {}, line)).toBe('\x1b[31mone\x1b[0m two\n  three\n');
  expect(printed({ isTTY: true }, { NO_COLOR: '1' }, line)).toBe('one two three\n');
  expect(printed({ columns: 8 }, {}, line)).toBe('one two three\n');
});

test('control characters are shown, not sent', () => {
  const text = 'a\x1b[2J\r\x9b\u202e';
  expect(printed({ isTTY: true }, {}, text)).toBe('a\\u001b[2J\\u000d\\u009b\\u202e\n');
  expect(safeJson(text)).toBe('"a\\u001b[2J\\r\\u009b\\u202e"');
});

test('a table allows two columns for a wide character, one for an icon and none for an accent', () => {
  expect(['漢字', '✔✖⚠◌', 'e\u0301'].map(widthOf)).toEqual([4, 4, 1]);
  const text = line => line.map(span => span.text ?? span).join('');
  expect(
    table([
      ['漢字', 'a'],
      ['✔', 'b'],
    ]).map(text),
  ).toEqual(['漢字  a', '✔     b']);
});
