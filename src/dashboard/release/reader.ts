import * as E from 'fp-ts/lib/Either.js';
import { messageOf } from '../../api/errors.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { describeProblem } from '../../api/problem.js';
import { ask } from '../../client/ask.js';
import { RequestError } from '../../client/connection.js';
import type { Key } from '../../dsl/reconciler.js';
import { queryId, type Answer } from '../../inspect/explain/replay.js';
import { asSentence } from '../../inspect/release/parts.js';
import type { PodsAndEvents } from '../../inspect/release/pods-and-events.js';
import { firstQueries, rolloutQuery } from '../../inspect/release/queries.js';
import { releaseOf } from '../../inspect/release/release.js';
import { offersFor } from '../commands/offers.js';
import type { ReleaseEvent } from '../common/protocol.js';
import type { Viewer } from '../common/viewer.js';
import { Asker, type Depth } from './asker.js';

/** Reads one Rollout's screen, with one viewer's credentials. */
export class Reader {
  private readonly asker: Asker;
  private last?: { readonly uid: string; readonly generation: number; readonly podsAndEvents: PodsAndEvents };

  constructor(
    private readonly viewer: Viewer,
    private readonly key: Key,
  ) {
    this.asker = new Asker(viewer.connection);
  }

  async read(depth: Depth): Promise<ReleaseEvent> {
    try {
      return await this.eventOf(await ask(this.viewer.connection, rolloutQuery(this.key)), depth);
    } catch (error) {
      // Anything else comes of this Rollout's objects, and must end no other stream.
      return {
        type: error instanceof RequestError ? 'trouble' : 'unreadable',
        message: asSentence(messageOf(error)),
      };
    }
  }

  private async eventOf(answer: Answer, depth: Depth): Promise<ReleaseEvent> {
    const { namespace, name } = this.key;
    const where = `named ${name} in namespace ${namespace}`;
    if (answer.code === 403)
      return { type: 'forbidden', message: `You lack the right to get rollouts ${where}.` };
    if (answer.code === 404) return { type: 'absent', message: `There is no Rollout ${where}.` };
    if (answer.code)
      return { type: 'trouble', message: asSentence(answer.message ?? 'the request was refused') };
    const rollout = Rollouts.decode(answer.objects[0]);
    if (E.isLeft(rollout))
      return {
        type: 'unreadable',
        message: asSentence(`it cannot be read: ${describeProblem(rollout.left)}`),
      };

    const built = await this.build(answer, rollout.right, depth);
    if (E.isLeft(built)) return { type: 'unreadable', message: asSentence(built.left) };
    const { release, scene, podsAndEvents } = built.right;
    const { uid, generation } = rollout.right.metadata;
    this.last = { uid, generation, podsAndEvents };
    return {
      type: 'release',
      release,
      ...(await offersFor(this.viewer, rollout.right, scene.rawRevisions)),
    };
  }

  private build(answer: Answer, rollout: Rollout, depth: Depth) {
    const { uid, generation } = rollout.metadata;
    const last = this.last?.uid === uid ? this.last : undefined;
    // Another spec may use other objects of the namespace.
    if (last?.generation !== generation) this.asker.forget();
    const known = depth === 'quick' ? last?.podsAndEvents : undefined;
    const given = new Map([[queryId(rolloutQuery(this.key)), answer]]);
    return this.asker.answering(known ? 'quick' : 'whole', given, firstQueries(rollout), answers => {
      const value = releaseOf(answers, rollout, Date.now(), known);
      return { value, used: E.isRight(value) ? value.right.used : undefined };
    });
  }
}
