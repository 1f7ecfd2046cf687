/** What a container's command would do. `ms` is Infinity for one that runs until it is stopped. */
export interface Outcome {
  readonly ms: number;
  readonly exitCode: number;
}

const SERVES: Outcome = { ms: Infinity, exitCode: 0 };
const UNIT_MS: Readonly<Record<string, number>> = { '': 1e3, s: 1e3, m: 60e3, h: 3600e3, d: 86400e3 };
/** A word, with any quoted parts, or an operator. */
const TOKEN = /#.*|&&|\|\||[;\n]|(?:"[^"]*"|'[^']*'|[^\s;&|])+/g;
const OPERATORS = ['&&', '||', ';', '\n'];

/** Predicts a command without running anything. A program that it doesn't know is taken for a server. */
export function outcomeOf([path = '', ...args]: readonly string[]): Outcome {
  const program = path.slice(path.lastIndexOf('/') + 1);
  if (program.startsWith('bad-')) return { ms: 0, exitCode: 127 };
  switch (program) {
    case 'sh':
    case 'ash':
    case 'bash':
      return shell(args);
    case 'sleep':
      return sleep(args[0] ?? '');
    case 'exit':
      return { ms: 0, exitCode: /^\d*$/.test(args[0] ?? '') ? Number(args[0] ?? 0) % 256 : 2 };
    case 'false':
      return { ms: 0, exitCode: 1 };
    case 'true':
    case 'echo':
    case 'set':
      return { ms: 0, exitCode: 0 };
    default:
      return SERVES;
  }
}

function sleep(duration: string): Outcome {
  if (duration === 'infinity') return SERVES;
  const [, amount, unit = ''] = /^(\d*\.?\d+)([smhd]?)$/.exec(duration) ?? [];
  return amount ? { ms: Number(amount) * (UNIT_MS[unit] ?? 0), exitCode: 0 } : { ms: 0, exitCode: 1 };
}

function shell(args: readonly string[]): Outcome {
  const script = args.find(arg => !arg.startsWith('-'));
  if (script === undefined || !args.some(arg => /^-[a-z]*c/.test(arg))) return SERVES;
  let [ms, exitCode, skipped] = [0, 0, false];
  let words: string[] = [];
  for (const token of [...(script.match(TOKEN) ?? []), ';']) {
    if (!OPERATORS.includes(token)) {
      if (!token.startsWith('#')) words.push(token.replace(/^(["'])(.*)\1$/s, '$2'));
      continue;
    }
    if (words.length === 0) continue;
    if (!skipped) {
      const step = outcomeOf(words);
      [ms, exitCode] = [ms + step.ms, step.exitCode];
      if (words[0] === 'exit') break;
    }
    skipped = exitCode === 0 ? token === '||' : token === '&&';
    words = [];
  }
  return { ms, exitCode };
}
