import type { Pod } from './pod.js';

/** What stands in for a pod's containers. */
export interface PodRuntime {
  /** Resolves with the pod's IP, which is published only afterwards. A failure is tried again. */
  start(pod: Pod): Promise<string>;
  /** Called once for each pod that started. A graceful deletion is finished only afterwards. */
  stop(pod: Pod, ip: string): Promise<void>;
}

const ADDRESSES = 2 ** 16;

/** Hands out addresses in 10.244.0.0/16 on which nothing listens. EndpointSlices refuse loopback ones. */
export function addressesOnly(): PodRuntime {
  const taken = new Set<string>();
  let next = 2;
  return {
    start() {
      for (let tries = 0; tries < ADDRESSES; tries++) {
        const host = next++ % ADDRESSES;
        const ip = `10.244.${host >> 8}.${host & 255}`;
        if (host < 2 || host === ADDRESSES - 1 || taken.has(ip)) continue;
        taken.add(ip);
        return Promise.resolve(ip);
      }
      return Promise.reject(new Error('no pod address is free'));
    },
    stop(_pod, ip) {
      taken.delete(ip);
      return Promise.resolve();
    },
  };
}
