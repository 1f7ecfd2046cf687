import { excerptOf } from '../decode.js';
import type { Problem } from '../problem.js';
import { isObject } from '../schema/codec.js';
import type { Field, GoType, Layout, Struct } from './layout.js';
import { SCALARS, sortedEntries, sortedJson } from './scalars.js';

export interface GoJson {
  readonly text: string;
  /** Values that Go would refuse. The text holds them as they were given. */
  readonly problems: readonly Problem[];
  /** The paths of fields that the layout lacks. The text holds them after the known fields. */
  readonly unknownFields: readonly string[];
}

/** What Go writes after it has read `value` into a type. `path` is where the value stands in its manifest. */
export function goJson(layout: Layout, type: GoType, value: unknown, path: string): GoJson {
  const writer = new Writer(layout);
  const text = writer
    .value(type, value, path)
    .replace(/[<>&\u2028\u2029]/g, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return { text, problems: writer.problems, unknownFields: writer.unknownFields };
}

/** The API server drops a null from a resource whose schema it knows, so a null counts as not given. */
export const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

function isLeftOut(field: Field, json: string): boolean {
  if (field.always) return false;
  if (field.shape !== 'plain')
    return json === 'null' || (field.shape !== 'pointer' && (json === '[]' || json === '{}'));
  const scalar = SCALARS[field.name];
  return json === scalar?.zero && !scalar.isStruct;
}

/** Most fields are missing, so this spares most of the work. */
const isLeftOutIfMissing = (field: Field): boolean =>
  isLeftOut(field, field.shape === 'plain' ? (SCALARS[field.name]?.zero ?? '{}') : 'null');

class Writer {
  readonly problems: Problem[] = [];
  readonly unknownFields: string[] = [];

  constructor(private readonly layout: Layout) {}

  value({ shape, name }: GoType, value: unknown, path: string): string {
    if (shape !== 'plain' && !isGiven(value)) return 'null';
    if (shape === 'list') {
      if (!Array.isArray(value)) return this.refuse('a list', value, path);
      return `[${value.map((item, index) => this.single(name, item, `${path}[${index}]`)).join(',')}]`;
    }
    if (shape === 'map') {
      if (!isObject(value)) return this.refuse('a map', value, path);
      const members = sortedEntries(value)
        .filter(([, item]) => isGiven(item))
        .map(([key, item]) => `${JSON.stringify(key)}:${this.single(name, item, `${path}.${key}`)}`);
      return `{${members.join(',')}}`;
    }
    return this.single(name, value, path);
  }

  private single(name: string, value: unknown, path: string): string {
    const scalar = SCALARS[name];
    if (!scalar) return this.struct(this.layout.get(name) ?? new Map(), value ?? {}, path);
    if (!isGiven(value)) return scalar.zero;
    return scalar.write(value) ?? this.refuse(scalar.expected, value, path, scalar.fix);
  }

  private struct(fields: Struct, value: unknown, path: string): string {
    if (!isObject(value)) return this.refuse('an object', value, path);
    const members: string[] = [];
    for (const [key, field] of fields) {
      if (value[key] === undefined && isLeftOutIfMissing(field)) continue;
      const json = this.value(field, value[key], `${path}.${key}`);
      if (!isLeftOut(field, json)) members.push(`"${key}":${json}`);
    }
    const unknownKeys = Object.keys(value).filter(key => !fields.has(key) && isGiven(value[key]));
    for (const key of unknownKeys.sort()) {
      this.unknownFields.push(`${path}.${key}`);
      members.push(`${JSON.stringify(key)}:${sortedJson(value[key])}`);
    }
    return `{${members.join(',')}}`;
  }

  private refuse(expected: string, value: unknown, field: string, fix?: string): string {
    this.problems.push({ field, message: `expected ${expected}, got ${excerptOf(value, field)}`, fix });
    return sortedJson(value);
  }
}
