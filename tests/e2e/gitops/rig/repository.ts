import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { output } from '../../support/helm.js';

const ENV = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
const AUTHOR = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];

/** A Git repository that Argo CD reads through a `file:` address. Its manifests are in `web/`. */
export class Repository {
  readonly dir: string;

  constructor(parent: string) {
    this.dir = mkdtempSync(join(parent, 'git-'));
    mkdirSync(join(this.dir, 'web'));
  }

  get url() {
    return `file://${this.dir}`;
  }

  /** Commits these as the manifests, if given, with whatever else has changed. */
  async commit(manifests?: string | object[]) {
    const text = Array.isArray(manifests)
      ? manifests
          .map(object => stringify(object, { version: '1.1', aliasDuplicateObjects: false }))
          .join('---\n')
      : manifests;
    if (text) writeFileSync(join(this.dir, 'web/all.yaml'), text);
    await this.git('init', '--initial-branch=main');
    await this.git('add', '--all');
    await this.git('commit', '--message=Change the app');
  }

  git(...args: string[]) {
    return output('git', ['-C', this.dir, ...AUTHOR, ...args], { env: ENV });
  }
}
