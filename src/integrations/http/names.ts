import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { SharedSlots } from './slots.js';

// A look-up cannot be cancelled, and holds one of the process's few threads until the name server answers.
const threads = new SharedSlots(1);
const underWay = new Map<string, Promise<LookupAddress[]>>();

function lookUp(host: string): Promise<LookupAddress[]> {
  const found = underWay.get(host) ?? lookup(host, { all: true }).finally(() => underWay.delete(host));
  underWay.set(host, found);
  return found;
}

/** Each namespace has one look-up at a time, so names that hang leave threads for the others. */
export async function addressesOf(
  host: string,
  namespace = '',
  signal?: AbortSignal,
): Promise<LookupAddress[]> {
  if (isIP(host)) return [{ address: host, family: isIP(host) }];
  const found = await (underWay.get(host) ?? threads.run({ namespace, signal }, () => lookUp(host)));
  if (!found) throw new Error('cancelled');
  return found;
}
