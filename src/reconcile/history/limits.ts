/** What bounds the history. */
export const LIMITS = {
  recordsPerRollout: 20,
  /** In each namespace. */
  recordsOfDeletedRollouts: 200,
  images: 10,
  configMaps: 20,
  commands: 20,
  metrics: 20,
  hooks: 10,
  /** In characters. */
  name: 256,
  text: 500,
  value: 100,
};
