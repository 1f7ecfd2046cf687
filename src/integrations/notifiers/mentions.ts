import { escapedBy, inJson, json } from '../../reconcile/notify/formats.js';

/** A template may ring a whole channel. A value that it prints, such as an error's text, may not. */

/** Slack's form, also as `toJson` writes it. */
const SLACK = /(?:<|\\u003c)(?=!(?:channel|here|everyone|group)\b)/gi;
const GOOGLE_CHAT = /<(?=users\/all>)/gi;
/** Mattermost's form, which Slack too reads in blocks and attachments. A mail address is not one. */
const TYPED = /@(?=(?:channel|here|everyone|all)(?![a-z\d]|[.-][a-z\d]))/gi;

const ZERO_WIDTH_SPACE = '\u200b';

const quiet = (text: string): string =>
  text
    .replace(SLACK, '&lt;')
    .replace(GOOGLE_CHAT, `<${ZERO_WIDTH_SPACE}`)
    .replace(TYPED, `@${ZERO_WIDTH_SPACE}`);

export const quietText = escapedBy(quiet);
export const quietJson = json((text, soFar) => inJson(quiet(text), soFar));
