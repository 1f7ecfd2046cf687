// What the bundle holds. No scanner can see it otherwise, as the package has no dependencies.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Each asks only that its notice travel with every copy. */
const ALLOWED = ['0BSD', 'Apache-2.0', 'BSD-2-Clause', 'BSD-3-Clause', 'ISC', 'MIT', 'MIT-0'];

const MIT = `Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
associated documentation files (the "Software"), to deal in the Software without restriction, including
without limitation the rights to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is furnished to do so, subject to the
following conditions:

The above copyright notice and this permission notice shall be included in all copies or substantial
portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT NOT
LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO
EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER LIABILITY, WHETHER
IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE
USE OR OTHER DEALINGS IN THE SOFTWARE.`;

const read = (...path) => readFileSync(join(...path), 'utf8').trim();

/** The packages that have code in the output, by name. It throws if one has no licence that can be stated. */
export function bundledPackages({ outputs }) {
  const folders = Object.values(outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([file]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const byId = new Map([...new Set(folders)].map(packageIn).map(found => [found.id, found]));
  return [...byId.keys()].sort().map(id => byId.get(id));
}

function packageIn(folder) {
  const { name, version, license, author } = JSON.parse(read(folder, 'package.json'));
  const id = `${name}@${version}`;
  if (!ALLOWED.includes(license)) {
    const found = license ? `the licence ${JSON.stringify(license)}` : 'no licence';
    throw new Error(`${id} is bundled, and has ${found}. scripts/bundled.js allows ${ALLOWED.join(', ')}.`);
  }
  const files = readdirSync(folder, { withFileTypes: true }).filter(entry => entry.isFile());
  const texts = pattern =>
    files
      .map(file => file.name)
      .filter(file => pattern.test(file))
      .sort()
      .map(file => read(folder, file));
  const terms = texts(/^(licen[cs]e|copying)/i).join('\n\n') || standardText(license, author?.name ?? author);
  if (!terms) throw new Error(`${id} is bundled, and does not ship the text of its licence, ${license}.`);
  return { id, name, version, license, text: [terms, ...texts(/^notice/i)].join('\n\n') };
}

/** For a package that names its licence, but ships no file of it. */
function standardText(license, author) {
  if (license === 'Apache-2.0') return read('LICENSE');
  return license === 'MIT' && author ? `Copyright (c) ${author}\n\n${MIT}` : undefined;
}

export function licenseTexts(packages) {
  const rule = '='.repeat(80);
  const sections = [...new Set(packages.map(({ text }) => text))].map(text => {
    const names = packages.filter(each => each.text === text).map(({ id, license }) => `${id} (${license})`);
    return [rule, ...names, rule, '', text].join('\n');
  });
  return `${['Glidepath holds code of the packages below, under these licences.', ...sections].join('\n\n')}\n`;
}

function component(type, { name, version, license }) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;
  return { type, 'bom-ref': purl, name, version, purl, licenses: [{ license: { id: license } }] };
}

/** CycloneDX. It has no time and no serial number, so the same source gives the same file. */
export function sbom(product, packages) {
  const application = component('application', product);
  const components = packages.map(found => component('library', found));
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: application },
    components,
    dependencies: [{ ref: application.purl, dependsOn: components.map(({ purl }) => purl) }],
  };
}
