import {
  asTime,
  currentTime,
  formatDuration,
  formatTime,
  readDuration,
  readTime,
  SECOND,
  TIME_HELPERS,
  unixSeconds,
} from '../../go/time.js';
import {
  asString,
  Builtin,
  type Context,
  Duration,
  fixed,
  parseInteger,
  textual,
  Time,
} from '../../go/values.js';
import { fail } from '../../limits.js';

const READABLE_LAYOUT = /^2006-01-02([T ]15:04:05(\.(0+|9+))?(Z|[-Z]07:00)?)?$/;
const ZONE_LOOKUP_STEPS = 2_000;

/** Sprig reads an int as epoch seconds, and anything else that is not a time as now. */
const toTime = (value: unknown, context: Context): Time =>
  value instanceof Time ? value : typeof value === 'bigint' ? new Time(value * SECOND) : currentTime(context);

function inZone(time: Time, timeZone: string, { budget }: Context): Time {
  if (['UTC', 'Local', ''].includes(timeZone)) return new Time(time.nanoseconds);
  budget.spend(ZONE_LOOKUP_STEPS);
  const zoneName = (timeZoneName: 'short' | 'longOffset') => {
    try {
      const parts = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName }).formatToParts(
        Number(unixSeconds(time)) * 1000,
      );
      return parts.find(part => part.type === 'timeZoneName')?.value ?? '';
    } catch {
      return fail(`unknown time zone ${JSON.stringify(timeZone.slice(0, 50))}`);
    }
  };
  const { offsetSeconds } = readTime(`2000-01-01T00:00:00${zoneName('longOffset').slice(3, 9)}`).zone;
  return new Time(time.nanoseconds, { name: zoneName('short'), offsetSeconds });
}

const date = new Builtin(2, 3, ([layout, value, zone = 'UTC'], context) =>
  formatTime(inZone(toTime(value, context), asString(zone), context), asString(layout)),
);

export const DATES: Record<string, Builtin> = {
  now: TIME_HELPERS.Now,
  date,
  dateInZone: date,
  dateModify: fixed((change, value) => {
    const time = asTime(value);
    return new Time(time.nanoseconds + readDuration(asString(change)).nanoseconds, time.zone);
  }),
  toDate: textual((layout, text) =>
    READABLE_LAYOUT.test(layout)
      ? readTime(text)
      : fail(`toDate's layout "${layout.slice(0, 50)}" is not supported`),
  ),
  unixEpoch: fixed(time => String(unixSeconds(asTime(time)))),
  ago: new Builtin(1, 1, ([value], context) => {
    const elapsed = currentTime(context).nanoseconds - toTime(value, context).nanoseconds;
    const half = (elapsed < 0n ? -SECOND : SECOND) / 2n;
    return formatDuration(new Duration(((elapsed + half) / SECOND) * SECOND));
  }),
  duration: fixed(seconds => {
    const count = typeof seconds === 'string' ? parseInteger(seconds) : seconds;
    return formatDuration(new Duration(typeof count === 'bigint' ? count * SECOND : 0n));
  }),
};
