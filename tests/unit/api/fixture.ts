import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

export const fixture = name => parse(readFileSync(`tests/unit/api/fixtures/${name}.yaml`, 'utf8'));
