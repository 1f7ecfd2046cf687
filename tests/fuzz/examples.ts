import { readdirSync, readFileSync } from 'node:fs';

/** The text of each manifest in `examples/`. */
export const EXAMPLES = readdirSync('examples')
  .filter(name => name.endsWith('.yaml'))
  .sort()
  .map(name => readFileSync(`examples/${name}`, 'utf8'));
