import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import type { Provider } from './provider.js';
import { graphQlData, hasNoData, jsonFinding, postJson, profileNamed, shaped } from './replies.js';

const HOSTS = new Map([
  ['us', 'api.newrelic.com'],
  ['eu', 'api.eu.newrelic.com'],
  ['jp', 'api.jp.newrelic.com'],
  ['gov', 'gov-api.newrelic.com'],
]);

const DOCUMENT =
  'query ($accountId: Int!, $query: Nrql!, $timeout: Seconds!) ' +
  '{ actor { account(id: $accountId) { nrql(query: $query, timeout: $timeout) { results } } } }';

const Data = t.type({
  actor: t.type({ account: t.type({ nrql: t.type({ results: t.array(t.UnknownRecord) }) }) }),
});

export const newRelic: Provider<'newRelic'> = {
  field: 'newRelic',
  describe: ({ query }) => ({ ResolvedNewRelicQuery: query }),

  async measure({ profile, query, timeout = 5 }, context) {
    if (timeout < 0) throw new Error('timeout must not be negative');
    const key = await profileNamed(context, profile || 'newrelic');
    const headers = { 'api-key': context.conceal(key('personal-api-key')) };
    if (!/^\d+$/.test(key('account-id'))) throw new Error('the account-id in the Secret is not a number');
    const host = HOSTS.get(key('region', 'us').toLowerCase());
    const url = key('base-url-nerdgraph', host ? `https://${host}/graphql` : '');
    if (!url) throw new Error(`the region in the Secret is not one of ${[...HOSTS.keys()].join(', ')}`);

    const variables = { accountId: Number(key('account-id')), query, timeout };
    // New Relic's own time-out comes first, as its error says more.
    const timeoutMs = Math.max(30, timeout + 5) * SECOND;
    const reply = await context.send({
      url,
      ...postJson({ query: DOCUMENT, variables }, headers),
      timeoutMs,
    });
    const { results } = shaped(Data, graphQlData(reply)).actor.account.nrql;
    if (results.length > 1) return { ...jsonFinding(results), isEmpty: hasNoData(results) };
    const [row = {}] = results;
    if (Object.keys(row).length === 0) throw new Error('no results returned from NRQL query');
    return { ...jsonFinding(row), isEmpty: hasNoData(row) };
  },
};
