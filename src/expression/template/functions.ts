import type { Builtin } from '../go/values.js';
import { BUILTINS } from './builtins.js';
import { COLLECTIONS } from './sprig/collections.js';
import { DATES } from './sprig/dates.js';
import { NUMBERS } from './sprig/numbers.js';
import { REGEX } from './sprig/regex.js';
import { STRINGS } from './sprig/strings.js';
import { VALUES } from './sprig/values.js';

export const FUNCTIONS: Record<string, Builtin> = {
  ...BUILTINS,
  ...COLLECTIONS,
  ...DATES,
  ...NUMBERS,
  ...REGEX,
  ...STRINGS,
  ...VALUES,
};
