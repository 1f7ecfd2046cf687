import { labelOf, recordsIn, type ReleaseRecord } from '../../api/kinds/release-record.js';
import { RECORD_OF_LABEL } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { RELEASE_RECORDS } from '../../api/resources.js';
import { parseTime, SECOND, timestamp } from '../../api/time.js';
import { revisionList, revisionsOf } from '../../inspect/commands/revisions.js';
import { historyOf } from '../../inspect/history/attempts.js';
import { fleetFigures } from '../../inspect/history/figures.js';
import { RequestError, type Connection } from '../../client/connection.js';
import { getRollout } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import { printAs, type Format } from '../common/output.js';
import { checkChoice, selectRollouts, type SelectorFlags } from '../common/rollouts.js';
import { stderr, stdout } from '../common/terminal.js';
import { attemptLines, fleetLines } from './print.js';

export interface HistoryFlags extends SelectorFlags {
  /** In milliseconds. */
  readonly since?: number;
  readonly output?: Format;
}

const DEFAULT_PERIOD_MS = 30 * 86_400 * SECOND;

/** Gives the error in place of the result, if it has one of these codes. */
const unless =
  (...codes: number[]) =>
  (error: unknown): RequestError => {
    if (error instanceof RequestError && codes.includes(error.code)) return error;
    throw error;
  };

const whyNoRecords = ({ code, message }: RequestError): string =>
  code === 404 ? 'the cluster lacks the CRD releaserecords.glidepath.dev' : message;

const listRecords = (
  connection: Connection,
  labelSelector?: string,
): Promise<ReleaseRecord[] | RequestError> =>
  connection.list(RELEASE_RECORDS, { labelSelector }).then(recordsIn, unless(403, 404));

export async function history(name: string | undefined, flags: HistoryFlags): Promise<void> {
  if (name !== undefined || flags.selector !== undefined) checkChoice(name ? [name] : [], flags);
  const connection = connect(flags);
  await (name ? ofRollout(connection, name, flags) : ofFleet(connection, flags));
}

async function ofRollout(
  connection: Connection,
  name: string,
  { since, output }: HistoryFlags,
): Promise<void> {
  const [found, listed] = await Promise.all([
    getRollout(connection, name).catch(unless(404)),
    listRecords(connection, `${RECORD_OF_LABEL}=${labelOf(name)}`),
  ]);
  const records = listed instanceof RequestError ? [] : listed.map(({ record }) => record);
  if (found instanceof RequestError && records.length === 0) throw found;
  const rollout = found instanceof RequestError ? undefined : found;
  const objects = rollout
    ? await connection.list(revisionList(rollout).resource, revisionList(rollout)).catch(unless(403))
    : [];
  if (objects instanceof RequestError && records.length === 0) throw objects;

  const revisions = rollout && !(objects instanceof RequestError) ? revisionsOf(rollout, objects) : [];
  const from = since === undefined ? -Infinity : Date.now() - since;
  const attempts = historyOf(records, rollout, revisions).filter(
    ({ source, startedAt, endedAt, commands }) =>
      (parseTime(commands?.at(-1)?.at) ?? -Infinity) >= from ||
      (parseTime(source === 'ReleaseRecord' ? endedAt : startedAt) ?? Infinity) >= from,
  );
  if (output) printAs(output, { namespace: connection.namespace, name, deleted: !rollout, attempts });
  else if (attempts.length > 0) stdout.print(...attemptLines(attempts));
  else stdout.print(`rollout '${name}' has had no release${since === undefined ? ' yet' : ' in that time'}`);
  if (!rollout) stderr.paragraph(`The Rollout '${name}' has been deleted.`);
  if (rollout && listed instanceof RequestError)
    stderr.paragraph(
      `This is only what its ${revisionList(rollout).resource.kind}s tell, as ${whyNoRecords(listed)}.`,
    );
}

async function ofFleet(
  connection: Connection,
  { selector, since = DEFAULT_PERIOD_MS, output }: HistoryFlags,
): Promise<void> {
  const [listed, chosen] = await Promise.all([
    listRecords(connection),
    selector === undefined ? undefined : selectRollouts(connection, selector),
  ]);
  if (listed instanceof RequestError) throw new Error(`there are no figures, as ${whyNoRecords(listed)}`);
  const idOf = ({ metadata }: KubeObject, name = metadata.name) => `${metadata.namespace}/${name}`;
  const ids = chosen && new Set(chosen.map(rollout => idOf(rollout)));
  const records = listed.filter(each => ids?.has(idOf(each, each.record.rollout)) ?? true);
  const now = Date.now();
  const fleet = fleetFigures(records, now - since, now);
  if (output) printAs(output, { ...fleet, since: timestamp(fleet.since) });
  else stdout.print(...fleetLines(fleet, connection.scope));
}
