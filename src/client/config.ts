import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { VersionedConfigs, type VersionedConfig } from '../api/kinds/versioned-config.js';
import type { Configs } from '../inspect/versioned-config.js';
import { RequestError, type Connection } from './connection.js';

/** No command needs the right to read ConfigMaps, so one that cannot be read is only left out. */
export async function readConfigs(
  connection: Connection,
  { metadata }: Rollout,
  names: readonly string[],
): Promise<Configs> {
  const configs = new Map<string, VersionedConfig | null>();
  const read = async (name: string) => {
    try {
      const found = VersionedConfigs.decode(
        await connection.get(VersionedConfigs.resource, name, metadata.namespace),
      );
      if (E.isRight(found)) configs.set(name, found.right);
    } catch (error) {
      if (error instanceof RequestError && error.code === 404) configs.set(name, null);
    }
  };
  await Promise.all([...new Set(names)].map(read));
  return configs;
}
