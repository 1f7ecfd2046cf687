import * as E from 'fp-ts/lib/Either.js';
import { DEFAULT_DENIED_ADDRESSES, parseAddressPolicy, type AddressPolicy } from './address-policy.js';
import { httpClient, type HttpClient } from './client.js';

/** The way out, and the policy by itself for what is not HTTP. */
export interface Network {
  readonly http: HttpClient;
  readonly policy: AddressPolicy;
  /** On whose behalf it is used. */
  readonly namespace?: string;
}

export function networkFor(userAgent: string, deniedAddresses = DEFAULT_DENIED_ADDRESSES): Network {
  const policy = parseAddressPolicy(deniedAddresses);
  if (E.isLeft(policy)) throw new Error(`--denied-addresses: ${policy.left}`);
  return { policy: policy.right, http: httpClient({ policy: policy.right, env: process.env, userAgent }) };
}

/** The same network, for addresses that come from the controller's own settings. */
export const forOwnSettings = ({ http, policy }: Network): Network => ({
  http: request => http({ ...request, isOwn: true }),
  policy: { refusalOf: address => policy.refusalOf(address, true) },
});
