import { Api } from '../support/api.js';
import { waitFor } from '../support/index.js';
import { configMap, launchController, secret, subscribe, subscribed, withSlack } from './support.js';

withSlack(
  "a namespace's own configuration serves its Rollouts, and sees only its own Secret",
  async (cluster, slack) => {
    const home = new Api(cluster.client, `${cluster.namespace}-home`);
    const settings = trigger => ({
      'service.slack': { token: '$slack-token', apiURL: slack.url },
      [`trigger.${trigger}`]: [{ when: 'rollout.status.phase == "Healthy"', send: ['keys'] }],
      'template.keys': { message: '{{keys .secrets | sortAlpha | join ","}}' },
    });
    await home.apply([
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: home.namespace } },
      secret({ 'slack-token': 'xoxb-central', private: 'x' }),
      configMap(settings('on-central')),
    ]);
    await slack.configure(settings('on-own'));
    const controller = launchController(
      cluster,
      'only',
      home.namespace,
      '--self-service-notification-enabled',
      '--leader-elect=false',
    );
    try {
      await cluster.apply(subscribed('web', subscribe('on-own', 'on-central')));
      await waitFor('both messages', () => slack.requests.length >= 2);
      expect(
        slack.requests.map(({ headers, json }) => `${headers.authorization}: ${json.text}`).sort(),
      ).toEqual(['Bearer xoxb-central: private,slack-token', 'Bearer xoxb-stand-in: slack-token']);
      await waitFor("Argo Rollouts' record of it", async () =>
        (await cluster.rollout('web')).metadata.annotations['notified.notifications.argoproj.io'].includes(
          `"${cluster.namespace}:on-own:[0].`,
        ),
      );
    } finally {
      await controller.kill('SIGKILL');
    }
  },
  { controller: false },
);
