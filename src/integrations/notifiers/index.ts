import { email } from './email.js';
import { googleChat } from './google-chat.js';
import { mattermost } from './mattermost.js';
import type { Notifier } from './notifier.js';
import { opsgenie } from './opsgenie.js';
import { pagerDuty } from './pagerduty.js';
import { slack } from './slack.js';
import { teams, teamsWorkflows } from './teams.js';
import { telegram } from './telegram.js';
import { webhook } from './webhook.js';

export const NOTIFIERS: readonly Notifier<unknown, unknown>[] = [
  email,
  googleChat,
  mattermost,
  opsgenie,
  pagerDuty,
  slack,
  teams,
  teamsWorkflows,
  telegram,
  webhook,
];
