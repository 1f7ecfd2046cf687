import * as E from 'fp-ts/lib/Either.js';
import { BlockList, isIP } from 'node:net';

/** Which addresses a manifest may not make the controller call. */
export interface AddressPolicy {
  /**
   * Why the address is refused, if it is. `isOwn` says that it comes from the controller's own settings,
   * whose author may call a sidecar: the word `loopback` does not bind those.
   */
  refusalOf(address: string, isOwn?: boolean): string | undefined;
}

const NAMED_RANGES: Readonly<Record<string, readonly string[]>> = {
  // The last is 169.254.0.0/16 as a NAT64 gateway maps it.
  'link-local': ['169.254.0.0/16', 'fe80::/10', '64:ff9b::a9fe:0/112'],
  metadata: [
    '169.254.169.254',
    '169.254.170.0/24', // AWS: task and pod credentials
    'fd00:ec2::/64', // AWS
    'fd20:ce::254', // Google
    '168.63.129.16', // Azure
    '100.100.100.200', // Alibaba
    '192.0.0.192', // Oracle
  ],
  // A connection to the unspecified address reaches this host too.
  loopback: ['127.0.0.0/8', '::1', '0.0.0.0/8', '::'],
  private: ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'],
  none: [],
};

export const DEFAULT_DENIED_ADDRESSES = 'link-local,metadata';

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** A test for an address or a CIDR range, or undefined if the text is neither. IPv4 covers its IPv6-mapped form. */
export function parseRange(text: string): ((address: string) => boolean) | undefined {
  const [, network = '', bits] = /^([^/%]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const width = isIP(network) === 6 ? 128 : 32;
  if (!isIP(network) || Number(bits ?? 0) > width) return undefined;
  const range = new BlockList();
  range.addSubnet(network, Number(bits ?? width), familyOf(network));
  return zoned => {
    const [address = ''] = zoned.split('%');
    return isIP(address) !== 0 && range.check(address, familyOf(address));
  };
}

/** Reads a comma-separated list of addresses, CIDR ranges and the names above. */
export function parseAddressPolicy(text: string): E.Either<string, AddressPolicy> {
  const ranges: { word: string; covers: (address: string) => boolean }[] = [];
  for (const word of text.split(',').map(part => part.trim())) {
    for (const entry of (Object.hasOwn(NAMED_RANGES, word) && NAMED_RANGES[word]) || [word]) {
      const range = parseRange(entry);
      const names = Object.keys(NAMED_RANGES).join(', ');
      if (!range) return E.left(`"${entry}" is not an address, a CIDR range or one of ${names}`);
      ranges.push({ word, covers: range });
    }
  }
  return E.right({
    refusalOf(address, isOwn = false) {
      const word = ranges.find(
        ({ word, covers }) => !(isOwn && word === 'loopback') && covers(address),
      )?.word;
      return (
        word &&
        `address ${address} is refused by --denied-addresses, which lists "${word}": use another address, ` +
          'or give the controller that flag without it (in the chart, under controller.extraArgs)'
      );
    },
  });
}

/** A URL's host as DNS and sockets take it: an IPv6 address loses its brackets. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
