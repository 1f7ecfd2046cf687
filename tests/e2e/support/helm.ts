import { execFile } from 'node:child_process';
import { findTool, HELM } from '../../../src/sandbox/tools.js';

export const CHART = 'charts/glidepath';

/** Runs a program, and resolves with its output. An error's message holds what it wrote to stderr. */
export const output = (program: string, args: string[], { env = {}, input = '' } = {}) =>
  new Promise<string>((resolve, reject) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: Infinity };
    const child = execFile(program, args, options, (error, stdout) =>
      error ? reject(Object.assign(error, { stdout })) : resolve(stdout.trim()),
    );
    // A program may exit without reading its input.
    child.stdin.on('error', () => undefined).end(input);
  });

/** The usual Helm if it has this major version, or else one installed for the purpose. */
export async function findHelm(major: 3 | 4) {
  const usual = await findTool(HELM);
  const fits = (await output(usual, ['version', '--short'])).startsWith(`v${major}.`);
  return fits ? usual : findTool({ ...HELM, spec: `${HELM.spec}=${major}`, exact: true });
}
