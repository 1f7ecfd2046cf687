import * as t from 'io-ts';
import { decoder } from '../../../src/api/object.js';

/** A small kind for tests of the machinery. */
export const widgets = {
  resource: { apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets' },
  decode: decoder(t.type({ size: t.number }), ({ size }, metadata) => ({ metadata, size })),
  indexes: widget => [`size-${widget.size}`],
};

export const widget = (name, version, { uid = `uid-${name}`, size = 1, ...metadata } = {}) => ({
  metadata: { name, namespace: 'shop', uid, resourceVersion: String(version), ...metadata },
  size,
});

export const widgetAt = name => ({ resource: widgets.resource, namespace: 'shop', name });
