import { readFileSync } from 'node:fs';
import type { Api } from '../../support/api.js';
import { objectsIn, waitFor } from '../../support/index.js';
import { APPLICATIONS } from './argo-cd.js';
import { Repository } from './repository.js';

/** The spec that the manual tells people to copy. */
export const EXAMPLE = objectsIn(readFileSync('examples/argocd/application.yaml', 'utf8'))[0].spec;

const REFRESH = 'argocd.argoproj.io/refresh';

/** An Argo CD Application with a repository of its own. */
export class Application {
  readonly repository: Repository;

  constructor(
    private readonly argoCd: Api,
    dir: string,
    readonly name: string,
  ) {
    this.repository = new Repository(dir);
  }

  /** Makes the first commit and the Application, which deploys to the namespace of its name unless told otherwise. */
  async create(manifests: string | object[] | undefined, { source = {}, namespace = this.name, ...spec }) {
    await this.repository.commit(manifests);
    await this.argoCd.apply({
      apiVersion: APPLICATIONS.apiVersion,
      kind: APPLICATIONS.kind,
      metadata: { name: this.name },
      spec: {
        ...spec,
        project: 'default',
        source: { ...EXAMPLE.source, ...source, repoURL: this.repository.url },
        destination: { ...EXAMPLE.destination, namespace },
      },
    });
  }

  async push(manifests?: string | object[]) {
    await this.repository.commit(manifests);
    await this.announce();
  }

  async revert() {
    await this.repository.git('revert', '--no-edit', 'HEAD');
    await this.announce();
  }

  /** Argo CD drops a request that comes while it works on an earlier one, and would see the commit only at its next poll. */
  private async announce() {
    const revision = await this.repository.git('rev-parse', 'HEAD');
    await waitFor(`Application ${this.name} to compare the last commit`, async () => {
      const { metadata, status } = await this.argoCd.get(APPLICATIONS, this.name);
      if (status?.sync?.revision === revision) return true;
      if (!metadata.annotations?.[REFRESH]) await this.refresh();
      return false;
    });
  }

  /** As a Git host's webhook does. */
  refresh() {
    const annotations = { [REFRESH]: 'normal' };
    return this.argoCd.patch(APPLICATIONS, this.name, { metadata: { annotations } });
  }

  async status() {
    return (await this.argoCd.get(APPLICATIONS, this.name)).status ?? {};
  }

  /** Waits until Argo CD shows the last commit as Synced, with this health and no sync under way. */
  async shows(health: string) {
    const revision = await this.repository.git('rev-parse', 'HEAD');
    await waitFor(`Application ${this.name} to be ${health}`, async () => {
      const status = await this.status();
      expect(status).toMatchObject({ sync: { status: 'Synced', revision }, health: { status: health } });
      return status.operationState?.phase !== 'Running';
    });
  }

  /** Waits until the last commit has been applied, whatever the health of what it holds. */
  async hasSynced() {
    const revision = await this.repository.git('rev-parse', 'HEAD');
    await waitFor(`Application ${this.name} to sync`, async () => {
      expect((await this.status()).operationState).toMatchObject({
        phase: 'Succeeded',
        syncResult: { revision },
      });
      return true;
    });
  }

  /** Leaves what it deployed. */
  delete() {
    return this.argoCd.delete(APPLICATIONS, this.name).catch(error => {
      if (error.code !== 404) throw error;
    });
  }

  async describe() {
    const {
      sync,
      health,
      conditions,
      resources = [],
      operationState: { phase, message } = {},
    } = await this.status();
    const outOfSync = resources
      .filter(({ status }) => status !== 'Synced')
      .map(({ kind, name }) => `${kind} ${name}`);
    return `\n\nApplication:\n  ${JSON.stringify({ sync: sync?.status, health, conditions, phase, message, outOfSync })}`;
  }
}
