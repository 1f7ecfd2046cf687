import { judge } from './checks.js';
import { draw, moves } from './moves.js';

/** `maxSurge` behind a router. */
export const surge = { draw, moves, judge };
