import { explain } from '../../../src/inspect/explain/explain.js';
import { queryId, Replay, Unanswered } from '../../../src/inspect/explain/replay.js';
import { replayOf, snapshotOf } from '../../../src/inspect/explain/snapshot.js';

const KEY = { namespace: 'shop', name: 'web' };

/** A snapshot gives the copies of ConfigMaps other names. */
const withoutCopyNames = explanation =>
  JSON.parse(JSON.stringify(explanation).replace(/\bweb-settings-[\da-f]{10}\b/g, 'a copy'));

/** Explains the in-memory Rollout `laterMs` from now, and checks that its snapshot says the same. */
export function explained({ cluster, server }, { laterMs = 0, leaders = [], quotesSecret = false } = {}) {
  const [answers, now] = [new Map(), cluster.now + laterMs];
  for (;;) {
    const replay = new Replay(answers, KEY.namespace);
    try {
      const explanation = explain(replay, KEY, now, () => leaders).right;
      const snapshot = snapshotOf(replay, KEY, now);
      const replayed = explain(replayOf(JSON.parse(JSON.stringify(snapshot))), KEY, now, () => leaders).right;
      if (quotesSecret) expect(replayed.rule).toBe(explanation.rule);
      else expect(withoutCopyNames(replayed)).toEqual(withoutCopyNames(explanation));
      return { ...explanation, snapshot: JSON.stringify(snapshot), asked: [...answers.keys()] };
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      const { query } = error;
      const objects = query.verb === 'discover' ? [] : server.handle(query).right;
      answers.set(queryId(query), { objects });
    }
  }
}
