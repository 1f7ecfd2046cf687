export { podSpecDigest } from './digest.js';
export { podHashes, stepHashes, unknownPodFields, type Hashes } from './hashes.js';
