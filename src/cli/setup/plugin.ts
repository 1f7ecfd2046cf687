import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  rmdirSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { messageOf } from '../../api/errors.js';
import { commandOf } from '../common/help.js';
import { stderr, stdout } from '../common/terminal.js';

/** Links each of `files` to this program, or none of them. kubectl runs any `kubectl-NAME` on the PATH as a plugin. */
export function installPlugin(files: readonly string[], chosen?: string): void {
  const program = realpathSync(process.argv[1] ?? '');
  const isProgram = (path: string): boolean => existsSync(path) && realpathSync(path) === program;
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map(folder => resolve(folder));
  const folder = chosen ? resolve(chosen) : onPath.find(folder => isProgram(join(folder, 'glidepath')));
  if (!folder) throw new Error('glidepath is not on your PATH: name a folder that is, with --dir');

  const missing = files.map(file => join(folder, file)).filter(link => !isProgram(link));
  const taken = missing.find(link => lstatSync(link, { throwIfNoEntry: false }));
  if (taken) {
    throw new Error(
      `${taken} exists and is not this program, so nothing was linked: move it away, or name another folder with --dir`,
    );
  }
  linkAll(program, folder, missing);

  for (const file of files) {
    const command = commandOf(file);
    const winner = onPath.map(folder => join(folder, file)).find(isExecutable);
    const wins = winner !== undefined && isProgram(winner);
    stdout.paragraph(`Linked ${join(folder, file)}.${wins ? ` Try: ${command} --help` : ''}`);
    if (!winner) stderr.paragraph(`\`${command}\` will work once ${folder} is on your PATH.`);
    else if (!wins) {
      stderr.paragraph(
        `Warning: \`${command}\` still runs ${winner}. Remove that, or put ${folder} before ${dirname(winner)} on your PATH.`,
      );
    }
  }
}

/** A failure takes back the links and the folders that were made before it. */
function linkAll(program: string, folder: string, links: readonly string[]): void {
  const absent: string[] = [];
  for (let at = folder; !existsSync(at) && at !== dirname(at); at = dirname(at)) absent.push(at);
  const made: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
    for (const link of links) {
      symlinkSync(program, link);
      made.push(link);
    }
  } catch (error) {
    for (const link of made) unlinkSync(link);
    for (const at of absent.filter(at => existsSync(at))) rmdirSync(at);
    throw new Error(`nothing was linked in ${folder}: ${messageOf(error)}`, { cause: error });
  }
}

/** kubectl passes over what it cannot run. */
function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
