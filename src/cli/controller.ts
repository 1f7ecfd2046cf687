import { Command, InvalidArgumentError, Option } from 'commander';
import { setFlagsFromString } from 'node:v8';
import { parseDuration } from '../api/time.js';
import type { ControllerFlags } from '../operator/run.js';

/** Makes a flag's parser from a function that returns undefined for a bad value. */
const parser =
  <T>(expected: string, parse: (text: string) => T | undefined) =>
  (text: string): T => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };

const oneOf = (choices: readonly string[], aliases: Readonly<Record<string, string>>) =>
  parser(`one of ${choices.join(', ')}`, text => {
    const word = text.toLowerCase();
    return choices.find(choice => choice === word || choice === aliases[word]);
  });

/** The spellings that Go accepts. */
const boolean = parser('true or false', text =>
  /^(1|t|true|0|f|false)$/i.test(text) ? /^[1t]/i.test(text) : undefined,
);
const port = parser('a port from 0 to 65535', text =>
  /^\d+$/.test(text) && Number(text) <= 65535 ? Number(text) : undefined,
);
const number = parser('a number', text => (/^-?\d*\.?\d+$/.test(text) ? Number(text) : undefined));
const integer = parser('a whole number', text => (/^-?\d+$/.test(text) ? Number(text) : undefined));
const positive = parser('a whole number above 0', text =>
  /^[1-9]\d*$/.test(text) ? Number(text) : undefined,
);
const labelValue = parser('a label value: up to 63 letters, digits, "-", "_" or "."', text =>
  /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i.test(text) ? text : undefined,
);
const namespace = parser('a namespace: up to 63 lower-case letters, digits or "-"', text =>
  /^([a-z\d]([a-z\d-]{0,61}[a-z\d])?)?$/.test(text) ? text : undefined,
);
const duration = parser('a duration such as 15s', text => {
  const ms = parseDuration(text) ?? 0;
  return ms > 0 ? ms : undefined;
});
const unverified = parser('false: Glidepath does not verify ALB target groups', text =>
  /^(0|f|false)$/i.test(text) ? false : undefined,
);
const refusedFlag = (flag: string) =>
  new Option(`${flag} [boolean]`, 'only false is supported').preset('true').argParser(unverified);
const level = oneOf(['debug', 'info', 'warn', 'error'], { trace: 'debug', warning: 'warn' });

export const controllerCommand = (): Command =>
  new Command('controller')
    .description('Run the controller, in a pod or from a kubeconfig')
    .option('--kubeconfig <path>', "default: KUBECONFIG, ~/.kube/config, then the pod's service account")
    .option('-n, --namespace <name>', "the namespace for --namespaced (default: the context's)", namespace)
    .option('--namespaced [boolean]', 'watch one namespace only', boolean, false)
    .option(
      '--instance-id <id>',
      'run only the objects labelled with this controller instance id',
      labelValue,
    )
    .option('--loglevel <level>', 'debug, info, warn or error', level, 'info')
    .option('--logformat <format>', 'text or json', oneOf(['text', 'json'], { '': 'text' }), 'text')
    .option('--metricsPort <port>', 'serves /metrics; 0 picks a free port', port, 8090)
    .option('--healthzPort <port>', 'serves /healthz; 0 picks a free port', port, 8080)
    .option('--bind-address <address>', 'the address for both ports (default: all)')
    .option('--qps <rate>', 'requests per second to the API server; 0 lifts the limit', number, 100)
    .option('--burst <count>', 'requests allowed at once above that rate', integer, 200)
    .option('--analysis-threads <count>', 'measurements at once for each back end', positive, 30)
    .option(
      '--denied-addresses <list>',
      'addresses that manifests may not name (default: link-local,metadata)',
    )
    .option('--leader-elect [boolean]', 'act only while holding the Lease', boolean, true)
    .option('--leader-election-lease-duration <time>', 'a standby waits this long', duration, 15_000)
    .option('--leader-election-renew-deadline <time>', 'a leader acts this long unrenewed', duration, 10_000)
    .option('--leader-election-retry-period <time>', 'the time between renewals', duration, 2000)
    .addOption(refusedFlag('--aws-verify-target-group'))
    .addOption(refusedFlag('--alb-verify-weight'))
    .action(async (flags: ControllerFlags) => {
      // Under load V8 would grow its young generation by tens of MiB, which a small heap does not need.
      setFlagsFromString('--semi-space-growth-factor=1');
      const { runController } = await import('../operator/run.js');
      await runController(flags);
      // A request that outlasted the drain must not keep the process alive.
      process.exit(0);
    });
