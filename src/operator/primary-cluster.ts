import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { IncomingMessage } from 'node:http';
import { decode } from '../api/decode.js';
import { messageOf } from '../api/errors.js';
import type { Failure } from '../dsl/action.js';
import { KubeClient, type ApiCall, type ApiClient, type ClientOptions } from '../kube/client.js';
import { parseKubeConfig } from '../kube/kubeconfig.js';

const PRIMARY_CLUSTER = 'istio.argoproj.io/primary-cluster=true';

const Secrets = t.type({
  items: t.array(
    t.intersection([
      t.type({ metadata: t.type({ name: t.string }) }),
      t.partial({ data: t.record(t.string, t.string) }),
    ]),
  ),
});

/** Reported as a refusal, trouble with the primary shows in status and holds up no local write. */
const refusal = (message: string): Failure => ({ code: 403, message: `Istio's primary cluster: ${message}` });

/**
 * The client for Istio's objects. They are in the cluster that a Secret names, if there is such a Secret, and
 * otherwise in our own. Until it is known that there is none, requests fail rather than stay local.
 */
export class PrimaryCluster implements ApiClient {
  private primary?: KubeClient;
  private isRemote = false;

  constructor(
    private readonly local: KubeClient,
    private readonly clientOptions: ClientOptions,
    private readonly secretNamespace: string,
  ) {}

  async send(call: ApiCall): Promise<E.Either<Failure, unknown>> {
    const primary = await this.findPrimary();
    if (E.isLeft(primary)) return primary;
    const reply = await primary.right.send(call);
    if (E.isRight(reply) || primary.right === this.local) return reply;
    const { code, message } = reply.left;
    if (code !== 0 && code !== 401 && code < 500) return reply;
    // The Secret may hold a new address or new credentials by now.
    this.primary = undefined;
    return E.left({ ...refusal(message), isOutage: true });
  }

  async stream(call: ApiCall, silenceMs: number): Promise<E.Either<Failure, IncomingMessage>> {
    const primary = await this.findPrimary();
    return E.isLeft(primary) ? primary : primary.right.stream(call, silenceMs);
  }

  close(): void {
    if (this.primary !== this.local) this.primary?.close();
  }

  private async findPrimary(): Promise<E.Either<Failure, KubeClient>> {
    if (this.primary) return E.right(this.primary);
    const path = `/api/v1/namespaces/${this.secretNamespace}/secrets`;
    const reply = await this.local.send({ method: 'GET', path, query: { labelSelector: PRIMARY_CLUSTER } });
    if (E.isLeft(reply))
      return E.left({
        ...refusal(`cannot look for its Secret: ${reply.left.message}`),
        code: reply.left.code,
      });
    const secrets = decode(Secrets, reply.right);
    if (E.isLeft(secrets)) return E.left(refusal('cannot read the list of Secrets'));

    const [secret, ...others] = secrets.right.items;
    if (!secret)
      return this.isRemote ? E.left(refusal('its Secret is gone')) : E.right((this.primary = this.local));
    this.isRemote = true;
    const [encoded, ...more] = Object.values(secret.data ?? {});
    if (others.length > 0) return E.left(refusal(`more than one Secret is labelled ${PRIMARY_CLUSTER}`));
    const subject = `Secret "${secret.metadata.name}"`;
    if (!encoded || more.length > 0) return E.left(refusal(`${subject} must hold exactly one kubeconfig`));
    try {
      const config = parseKubeConfig(Buffer.from(encoded, 'base64').toString());
      return E.right((this.primary = new KubeClient(config, this.clientOptions)));
    } catch (error) {
      return E.left(refusal(`${subject}: ${messageOf(error)}`));
    }
  }
}
