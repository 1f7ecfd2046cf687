import type { Either } from 'fp-ts/lib/Either.js';
import { resourceId, targetId, type KubeObject, type Resource, type Target } from '../api/object.js';

/** One JSON Patch operation. `test` against `null` passes for a missing key, but not under a missing parent. */
export type Operation =
  | { readonly op: 'test' | 'add' | 'replace'; readonly path: string; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: string };

/** Asks the API server, not the cache. The reply enters the cache. */
export type Read = (
  | { readonly verb: 'get'; readonly target: Target }
  | {
      readonly verb: 'list';
      readonly resource: Resource;
      /** Left out of a list that covers every namespace. */
      readonly namespace?: string;
      readonly labelSelector?: string;
      readonly fieldSelector?: string;
      /** A write to this object makes Kubernetes change what is listed, so the reply does not outlast one. */
      readonly dependsOn?: Target;
    }
) & {
  /** A failed read ends the pass. With this, a 403 is shown to the rules instead, which must not ask again. */
  readonly mayBeDenied?: boolean;
};

/** No write carries a `resourceVersion`, so other writers cannot make it conflict. */
export type Write =
  | { readonly verb: 'create'; readonly target: Target; readonly manager: string; readonly body: object }
  /** Forced server-side apply. The body holds the uid and every field that the manager wants to keep. */
  | { readonly verb: 'apply'; readonly target: Target; readonly manager: string; readonly body: object }
  /** JSON Patch, guarded by its `test` operations. */
  | {
      readonly verb: 'patch';
      readonly target: Target;
      readonly manager: string;
      readonly operations: readonly Operation[];
      readonly subresource?: 'status';
    }
  | { readonly verb: 'delete'; readonly target: Target; readonly uid: string }
  | { readonly verb: 'evict'; readonly target: Target; readonly uid: string };

export type Request = Read | Write;

export interface KubeEvent {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** What it is recorded on, if not on the object that is being reconciled. */
  readonly about?: { readonly resource: Resource; readonly object: KubeObject };
}

export interface Cause {
  readonly rule: string;
  readonly reason: string;
}

/** A request, with the rule that asked for it and the events to record once it has succeeded. */
export type Action<R extends Request = Request> = R &
  Cause & {
    readonly events?: readonly KubeEvent[];
    /** While a plan has such an action, none of its others is sent, not even a read. */
    readonly isUrgent?: boolean;
    /** What the body holds that the server's refusal must not repeat in a log. */
    readonly secrets?: readonly string[];
  };

export interface Failure {
  /** The HTTP status, or 0 when no reply came. */
  readonly code: number;
  readonly message: string;
  /** It is given as a 403 so that it holds up no other request, but its server is only out of reach. */
  readonly isOutage?: true;
}

/** The objects of a reply: a list's items, one object, or none for a `get` of what does not exist. */
export type Outcome = Either<Failure, readonly unknown[]>;

export const isRead = (request: Request): request is Read =>
  request.verb === 'get' || request.verb === 'list';

export const resourceOf = (request: Request): Resource =>
  request.verb === 'list' ? request.resource : request.target.resource;

/** The server understood the write and said no, so sending it again will not help. */
export const isRefusal = ({ code }: Failure): boolean => [400, 403, 405, 413, 422].includes(code);

/** A create was forbidden because the namespace is being deleted. */
export const isNamespaceEnding = ({ code, message }: Failure): boolean =>
  code === 403 && message.includes('because it is being terminated');

export const normal = (reason: string, message: string): KubeEvent => ({ type: 'Normal', reason, message });
export const warning = (reason: string, message: string): KubeEvent => ({ type: 'Warning', reason, message });

export const readId = (read: Read): string =>
  read.verb === 'get'
    ? targetId(read.target)
    : `${resourceId(read.resource)}?${read.namespace ?? ''}?${read.labelSelector ?? ''}?${read.fieldSelector ?? ''}`;

/** The controller's role lacks the right. That is a refusal too, but says nothing against the object. */
export const isDenial = ({ code, message }: Failure): boolean =>
  code === 403 && /User ".*" cannot \w+ resource /.test(message);
