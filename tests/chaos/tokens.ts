import { renameSync, writeFileSync } from 'node:fs';
import type { Api } from '../e2e/support/api.js';
import { waitFor } from '../e2e/support/wait.js';

/**
 * The controller's token file. Kubernetes issues no token for less than ten minutes, so each is bound to a
 * Secret, and is no longer accepted once that is deleted.
 */
export class Tokens {
  private issued = 0;

  constructor(
    private readonly api: Api,
    readonly file: string,
  ) {}

  /** Replaces the file in one step, as the kubelet does. */
  async rotate() {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: `token-${++this.issued}` } };
    const { status } = await waitFor('a token', async () => {
      const { metadata } = await this.api.apply(secret);
      const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: metadata.name, uid: metadata.uid };
      const path = this.api.path('ServiceAccount', 'glidepath', 'token');
      return this.api.send({ method: 'POST', path, body: { spec: { boundObjectRef } } });
    });
    writeFileSync(`${this.file}.new`, status.token);
    renameSync(`${this.file}.new`, this.file);
  }

  /** Returns the function that ends the present token. The server remembers a good one for 10 s more. */
  expiry() {
    const name = `token-${this.issued}`;
    const unlessGone = error => error.code === 404 || Promise.reject(error);
    return () => waitFor('a token to be revoked', () => this.api.delete('Secret', name).catch(unlessGone));
  }
}
