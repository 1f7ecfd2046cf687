import { sameJson } from '../json.js';
import { goJson } from './go-json.js';
import type { Layout } from './layout.js';
import { POD_LAYOUT, POD_LAYOUT_1_8 } from './pod-layout.js';

/**
 * A pod spec as a Go program writes it back, with `resources: {}` and with `1` for `1000m`. That is the form
 * from which the hash is taken, so the hash stays. Undefined if it has that form already, or if Go would refuse it.
 */
export function inGoForm(spec: unknown): unknown {
  const writtenWith = (layout: Layout): unknown => {
    const { text, problems } = goJson(layout, { shape: 'plain', name: 'PodSpec' }, spec, 'spec');
    return problems.length > 0 ? spec : JSON.parse(text);
  };
  const form = writtenWith(POD_LAYOUT);
  return sameJson(spec, form) || sameJson(spec, writtenWith(POD_LAYOUT_1_8)) ? undefined : form;
}
