export const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 16 * MIB;
/** Lines and commas. They bound the values, each of which takes the parser about a kilobyte. */
export const MAX_ENTRIES = 500_000;
/** Maps and lists inside one another. The largest CRDs reach about 40. */
export const MAX_DEPTH = 100;
/** What the aliases of one file may add to it. */
export const MAX_ALIASED_VALUES = 100_000;
export const MAX_ALIASED_BYTES = 16 * MIB;
