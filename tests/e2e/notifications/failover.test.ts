import { waitFor } from '../support/index.js';
import { launchController, subscribe, subscribed, withSlack } from './support.js';

withSlack(
  'only the leader sends, and its successor repeats nothing',
  async (cluster, slack) => {
    // With the test's own rights, so that it does not stand by for the Leases that other tests leave.
    const flags = [...cluster.controller.flags, '--leader-elect'];
    const replica = name => launchController(cluster, name, cluster.namespace, ...flags);
    const replicas = [replica('first')];
    try {
      await cluster.apply(subscribed('web', subscribe('on-rollout-completed')));
      await slack.hears('web: revision 1 is released');
      replicas.push(replica('second'));
      await waitFor('a standby', () => replicas[1].logs().includes('Standing by'));
      await cluster.setImage('web', 'web:2');
      await slack.hears('web: revision 1 is released', 'web: revision 2 is released');

      await replicas[0].kill('SIGTERM');
      await cluster.setImage('web', 'web:3');
      await slack.hears(...[1, 2, 3].map(revision => `web: revision ${revision} is released`));
    } finally {
      await Promise.all(replicas.map(each => each.kill('SIGKILL')));
    }
  },
  { controller: false },
);
