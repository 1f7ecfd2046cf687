/** What users of an app get, read from pods and endpoints. A tool's own word that it succeeded proves nothing. */
import { imageOf, isReady, waitFor, type Cluster } from '../../support/index.js';

const countByImage = pods =>
  pods.map(imageOf).reduce((counts, image) => ({ ...counts, [image]: (counts[image] ?? 0) + 1 }), {});

export const readyImages = async (cluster: Cluster, labelSelector?: string) =>
  countByImage((await cluster.pods(labelSelector)).filter(isReady));

export async function endpointImages(cluster: Cluster, service: string) {
  const slices = await cluster.list('EndpointSlice', `kubernetes.io/service-name=${service}`);
  const ready = slices
    .flatMap(({ endpoints }) => endpoints ?? [])
    .filter(({ conditions }) => conditions.ready);
  const pods = await cluster.list('Pod');
  return countByImage(pods.filter(pod => ready.some(({ targetRef }) => targetRef.uid === pod.metadata.uid)));
}

export const becomes = (what: string, read: () => unknown, expected: unknown, timeoutMs?: number) =>
  waitFor(
    what,
    async () => {
      expect(await read()).toEqual(expected);
      return true;
    },
    timeoutMs,
  );

export const runs = (cluster: Cluster, images: Record<string, number>) =>
  becomes('the pods', () => readyImages(cluster), images);

export const serves = (cluster: Cluster, service: string, images: Record<string, number>) =>
  becomes(`the endpoints of ${service}`, () => endpointImages(cluster, service), images);
