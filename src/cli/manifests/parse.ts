import { LineCounter } from 'yaml';
import { isObject } from '../../api/schema/codec.js';
import { textOfBytes } from './encoding.js';
import { fieldOf, Unreadable, type Reading } from '../../api/manifest.js';
import { parseDocuments, syntaxFault } from './syntax.js';
import { Values } from './values.js';

/** `amongOthers` is for a file found in a folder, where YAML that is no manifest is left alone. */
export function parseManifests(bytes: Uint8Array, file: string, amongOthers = false): Reading {
  const { manifests, faults }: Reading = { manifests: [], faults: [] };
  const lines = new LineCounter();
  const values = new Values(lines);

  function collect(value: unknown, line: number, implied: object = {}): void {
    const at = (field = '') => ({ file, line: values.lineOf(value, field) ?? line });
    const fault = (field: string, message: string, fix?: string) =>
      void faults.push({ severity: 'error', ...at(field), field, message, fix });

    const object: Record<string, unknown> = isObject(value) ? { ...implied, ...value } : {};
    const { apiVersion, kind, items } = object;
    // A chart's own description has an apiVersion.
    if (kind === undefined && (apiVersion === undefined || 'version' in object)) {
      if (!amongOthers) fault('', 'not a Kubernetes object: it has no kind');
    } else if (typeof kind !== 'string' || !kind) fault('kind', 'is required, as text');
    else if (typeof apiVersion !== 'string' || !apiVersion) fault('apiVersion', 'is required, as text');
    else if (kind.endsWith('List') && (kind === 'List' || Array.isArray(items))) {
      // The items of a list from the API server, such as a ServiceList, do not repeat their kind.
      const ofItems = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
      [items ?? []].flat().forEach((item, index) => {
        collect(item, at(fieldOf('items', index)).line, ofItems);
      });
    } else {
      checkMetadata(object, fault);
      const { name, namespace } = isObject(object.metadata) ? object.metadata : {};
      manifests.push({
        apiVersion,
        kind,
        name: asText(name) ?? '',
        namespace: asText(namespace),
        object,
        at,
      });
    }
  }

  try {
    const text = textOfBytes(bytes);
    for (const document of parseDocuments(text, lines)) {
      const [error] = document.errors;
      if (error) faults.push({ file, ...syntaxFault(error, text, lines) });
      else {
        const { value, line } = values.ofDocument(document.contents);
        if (value !== null) collect(value, line);
      }
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    faults.push({ severity: 'error', file, line: error.line, message: error.message, fix: error.fix });
  }
  const all = [...faults, ...values.faults.map(fault => ({ file, ...fault }))];
  return { manifests, faults: all.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
}

const asText = (value: unknown) => (typeof value === 'string' && value ? value : undefined);

function checkMetadata(
  { metadata = {} }: Record<string, unknown>,
  fault: (field: string, message: string, fix?: string) => void,
): void {
  const needText = (field: string, value: unknown) => {
    if (value === undefined || typeof value === 'string') return;
    const read = typeof value === 'object' ? 'a map or list' : `the ${typeof value} ${JSON.stringify(value)}`;
    fault(field, `must be text, but reads as ${read}`, 'put the value in quotes');
  };
  if (!isObject(metadata)) {
    fault('metadata', 'must be a map');
    return;
  }
  for (const key of ['name', 'generateName', 'namespace']) needText(`metadata.${key}`, metadata[key]);
  for (const key of ['labels', 'annotations']) {
    const map = metadata[key] ?? {};
    if (!isObject(map)) fault(`metadata.${key}`, 'must be a map', 'write each entry as `key: value`');
    else for (const [name, value] of Object.entries(map)) needText(`metadata.${key}.${name}`, value);
  }
}
