import { existsSync, lstatSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { PLUGIN_FILE } from '../help.js';
import { stderr, stdout } from '../terminal.js';

/** kubectl runs any `kubectl-NAME` on the PATH as a plugin. */
export function installPlugin(chosen?: string): void {
  const program = realpathSync(process.argv[1] ?? '');
  const isProgram = (path: string) => existsSync(path) && realpathSync(path) === program;
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map(folder => resolve(folder));
  const folder = chosen ? resolve(chosen) : onPath.find(folder => isProgram(join(folder, 'glidepath')));
  if (!folder) throw new Error('glidepath is not on your PATH: name a folder that is, with --dir');

  const link = join(folder, PLUGIN_FILE);
  if (!lstatSync(link, { throwIfNoEntry: false })) {
    mkdirSync(folder, { recursive: true });
    symlinkSync(program, link);
  } else if (!isProgram(link)) throw new Error(`${link} exists and is not this program: remove it first`);
  stdout.paragraph(`Linked ${link}. Try: kubectl glidepath --help`);
  if (!onPath.includes(folder)) stderr.paragraph(`kubectl will find it once ${folder} is on your PATH.`);
}
