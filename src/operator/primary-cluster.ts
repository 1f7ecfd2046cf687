import type { KubeConfig } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { IncomingMessage } from 'node:http';
import { decode } from '../api/decode.js';
import { messageOf } from '../api/errors.js';
import { ISTIO_API } from '../api/resources.js';
import type { Failure } from '../dsl/action.js';
import { KubeClient, type ApiCall, type ClientOptions } from '../kube/client.js';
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

const isIstio = ({ path }: ApiCall): boolean => path.startsWith(`/apis/${ISTIO_API}/`);

/** Reported as a refusal, trouble with the primary shows in status and holds up no local write. */
const refusal = (message: string): Failure => ({ code: 403, message: `Istio's primary cluster: ${message}` });

/**
 * Sends the requests for Istio's objects to the cluster that a Secret names, if there is such a Secret, and
 * all others to our own. Until it is known that there is none, Istio's requests fail rather than stay local.
 */
export class MeshClient extends KubeClient {
  private primary?: KubeClient | 'none';
  private isRemote = false;

  constructor(
    config: KubeConfig,
    private readonly clientOptions: ClientOptions,
    private readonly secretNamespace: string,
  ) {
    super(config, clientOptions);
  }

  override async send(call: ApiCall): Promise<E.Either<Failure, unknown>> {
    if (!isIstio(call)) return super.send(call);
    const primary = await this.findPrimary();
    if (E.isLeft(primary)) return primary;
    if (primary.right === 'none') return super.send(call);
    const reply = await primary.right.send(call);
    if (E.isRight(reply)) return reply;
    const { code, message } = reply.left;
    if (code !== 0 && code !== 401 && code < 500) return reply;
    // The Secret may hold a new address or new credentials by now.
    this.primary = undefined;
    return E.left(refusal(message));
  }

  override async open(call: ApiCall, silenceMs: number): Promise<IncomingMessage> {
    const primary = isIstio(call) ? await this.findPrimary() : E.right('none' as const);
    if (E.isLeft(primary)) throw new Error(primary.left.message);
    return primary.right === 'none' ? super.open(call, silenceMs) : primary.right.open(call, silenceMs);
  }

  override close(): void {
    if (this.primary instanceof KubeClient) this.primary.close();
    super.close();
  }

  private async findPrimary(): Promise<E.Either<Failure, KubeClient | 'none'>> {
    if (this.primary) return E.right(this.primary);
    const path = `/api/v1/namespaces/${this.secretNamespace}/secrets`;
    const reply = await super.send({ method: 'GET', path, query: { labelSelector: PRIMARY_CLUSTER } });
    if (E.isLeft(reply))
      return E.left({
        ...refusal(`cannot look for its Secret: ${reply.left.message}`),
        code: reply.left.code,
      });
    const secrets = decode(Secrets, reply.right);
    if (E.isLeft(secrets)) return E.left(refusal('cannot read the list of Secrets'));

    const [secret, ...others] = secrets.right.items;
    if (!secret)
      return this.isRemote ? E.left(refusal('its Secret is gone')) : E.right((this.primary = 'none'));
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
