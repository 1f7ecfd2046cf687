/** The tests and the instrumented source as one script, which starts afresh in milliseconds. */
import { build } from 'esbuild';
import { expect } from 'expect';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { compileFunction } from 'node:vm';

/** Stryker's own switches and counters take longer than the rules, so the probe's take their place. */
const useProbe = {
  name: 'probe',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      loader: 'ts',
      contents: (await readFile(path, 'utf8'))
        .replace(/stryMutAct_\w+\("(\d+)"\)/g, '($probe.mutant === $1)')
        .replace(/stryCov_\w+\(("[\d", ]+")\)/g, '($probe.step() && $probe.cover($1))'),
    })),
};

/** Jest's `test` and `describe`, with `each`. A test that uses more of Jest fails the run without mutants. */
function withEach(define) {
  const each = rows => (title, body) =>
    rows.forEach((row, index) =>
      define(`${title} [${index}]`, () => (rows.every(Array.isArray) ? body(...row) : body(row))),
    );
  return Object.assign(define, { each });
}

/** A WeakMap whose entries go when the probe's memory is replaced. */
const forgetfulMap = probe =>
  function () {
    const entries = () => probe.memory.get(this) ?? probe.memory.set(this, new WeakMap()).get(this);
    for (const method of ['get', 'set', 'has', 'delete'])
      this[method] = (...args) => entries()[method](...args);
  };

/** Returns a function that evaluates every module anew, for a mutant that takes effect as its module loads. */
export async function bundle(files, probe) {
  const imports = files.map(file => `'${file}': () => require('./${file}')`);
  const { outputFiles } = await build({
    stdin: { contents: `module.exports = { ${imports.join(', ')} };`, resolveDir: resolve() },
    bundle: true,
    write: false,
    format: 'cjs',
    platform: 'node',
    packages: 'external',
    banner: { js: `'use strict';` },
    plugins: [useProbe],
  });
  const script = compileFunction(outputFiles[0].text, [
    ...['module', 'require', '$probe', 'WeakMap'],
    ...['test', 'describe', 'expect'],
  ]);
  const require = createRequire(import.meta.url);

  return () => {
    const module = {};
    const testsByFile = new Map();
    let defined;
    const test = withEach((name, body) => defined.push({ name, body }));
    const describe = withEach((_, body) => body());
    script(module, require, probe, forgetfulMap(probe), test, describe, expect);

    return function testsIn(file) {
      if (!testsByFile.has(file)) {
        testsByFile.set(file, (defined = []));
        module.exports[file]();
      }
      return testsByFile.get(file);
    };
  };
}
