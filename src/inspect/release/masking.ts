/**
 * Which words of a pod template a screen shows. Its viewer may read them all with kubectl, so this guards only against
 * onlookers and screenshots, and hides what looks like a credential by its name or its shape.
 */
import { mayQuote } from '../../api/credentials.js';
import { HIDDEN } from '../../dsl/redact.js';

const SECRET_NAME =
  /pass|pwd|\bpw\b|_pw\b|secret|token|cred|key(?![a-z])|apikey|auth|bearer|\bbasic\b|private|salt|pepper|dsn|signing|signature|cookie|licen[sc]e|webhook|(?:\b|_)pin(?![a-z])/i;
const SWITCH = /^(true|false|yes|no|on|off)?$/i;
const WEB_ADDRESS = /^[a-z][\w+:-]*:\/\/[\w.:,[\]-]*(\/[\w./%+-]*)?$/i;

/** A UUID, or a long run that has a digit, or changes case more often than words do. */
const looksRandom = (text: string): boolean =>
  /[\da-f]{8}(-[\da-f]{4}){3}-/i.test(text) ||
  (text.match(/[a-z\d+]{16,}/gi) ?? []).some(
    run => /\d/.test(run) || 6 * (run.match(/[a-z][A-Z]/g)?.length ?? 0) > run.length,
  );

/** `mayQuote` takes no colon, comma or bracket, which ports, lists, YAML's keys and `$(NAME)` have. */
const isHarmless = (word: string): boolean =>
  !looksRandom(word) &&
  (WEB_ADDRESS.test(word) ||
    mayQuote('', word.replace(/:(?=\d+\b|[+-])|\$\(\w+\)|^-XX:|[,*]|^(&&|\|\|?)$|[;:]$/g, '')));

function maskedWord(word: string): string {
  const [, name = '', value = ''] = /^([\w.:-]+=(?!=|$))?(.*)$/s.exec(word) ?? [];
  return isHarmless(value) && isHarmless(name.slice(0, -1)) ? word : (looksRandom(name) ? '' : name) + HIDDEN;
}

/** `name` is what the text is the value of: a variable, a header, an annotation or a flag. */
export function masked(text: string, name = ''): string {
  if (SWITCH.test(text)) return text;
  if (SECRET_NAME.test(name)) return HIDDEN;
  const words = text.split(/(\s+)/);
  const first = words.findIndex(word => SECRET_NAME.test(word));
  const shown = (first < 0 ? words : words.slice(0, first)).map((word, i) =>
    i % 2 ? word : maskedWord(word),
  );
  if (first < 0) return shown.join('');
  // Whatever follows the name of a credential may be its value, however it is quoted.
  const [word = '', ...rest] = words.slice(first);
  const [flag = ''] = /^(?:[\w.-]+[=:](?!\/)|--?[a-z-]+$)/i.exec(word) ?? [];
  const isWhole = rest.length === 0 && flag !== '' && SWITCH.test(word.slice(flag.length));
  return shown.join('') + (isWhole ? word : `${flag}${flag === word ? ' ' : ''}${HIDDEN}`);
}

/** A flag's value may be the next item. */
export const maskedList = (items: readonly string[]): string[] =>
  items.map((item, index) => {
    const before = items[index - 1] ?? '';
    return masked(
      item,
      /^-[\w.-]+$/.test(before) && !item.startsWith('--') ? before.replace(/^-p$/, 'pass') : '',
    );
  });
