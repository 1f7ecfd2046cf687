/** What each command means: pure functions from objects to the patches that carry it out. */
export * from './patch.js';
export * from './promote.js';
export * from './template.js';
