import { unless, within, type Problem } from '../../api/problem.js';
import { fields, hide, keep, type Saver } from '../../api/saved/censor.js';
import { isObject } from '../../api/schema/codec.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import type { SetHeaderRoute } from '../../api/schema/traffic.js';

/** What routers share in reading the `match` of a `setHeaderRoute` step. */

export type HeaderTest = NonNullable<SetHeaderRoute['match']>[number];

/** Checks every test of every step. `check` gives fields relative to the test. */
export const checkHeaderTests = (canary: CanaryStrategy, check: (test: HeaderTest) => Problem[]): Problem[] =>
  (canary.steps ?? []).flatMap(({ setHeaderRoute }, step) =>
    (setHeaderRoute?.match ?? []).flatMap((test, index) =>
      within(`steps[${step}].setHeaderRoute.match[${index}]`, check(test)),
    ),
  );

export const needsValue = ({ headerValue: { exact, prefix, regex } }: HeaderTest): Problem[] =>
  unless(Boolean(exact || prefix || regex), 'headerValue', 'needs one of exact, prefix and regex');

/** For a router that has no test for a prefix. Some proxies search a value for a pattern, and others match it whole. */
export const prefixPattern = (prefix: string): string =>
  `^${prefix.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}.*`;

/** A router that cannot test a prefix writes it as a pattern. */
const headerValue: Saver = (value, censor) => {
  if (isObject(value) && typeof value.prefix === 'string') censor.derive(value.prefix, prefixPattern);
  return hide(value, censor);
};

export const savedHeaderRoute = fields({ name: keep, match: fields({ headerName: keep, headerValue }) });
