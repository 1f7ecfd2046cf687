/** The flags that commands share. Every command's help loads this file, so it imports nothing heavy. */
import { Option, type Command } from 'commander';
import { durationFlag, repeated } from './parsers.js';

export interface ConnectionFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly server?: string;
  readonly token?: string;
  readonly as?: string;
  readonly asGroup?: string[];
  readonly asUid?: string;
  readonly certificateAuthority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly tlsServerName?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly requestTimeout?: number;
}

const everydayOptions = () => [
  new Option('-n, --namespace <name>', "the namespace (default: the context's)"),
  new Option('--context <name>', 'the kubeconfig context'),
  new Option('--kubeconfig <path>', 'default: KUBECONFIG, then ~/.kube/config'),
];

const rareOptions = () => [
  new Option('--cluster <name>', 'the kubeconfig cluster'),
  new Option('--user <name>', 'the kubeconfig user'),
  new Option('-s, --server <url>', "the API server's address"),
  new Option('--token <token>', 'a bearer token'),
  new Option('--as <user>', 'act as this user'),
  new Option('--as-group <group>', 'act as this group; may be repeated').argParser(repeated),
  new Option('--as-uid <uid>', 'act as this UID'),
  new Option('--certificate-authority <path>', "the CA of the server's certificate"),
  new Option('--client-certificate <path>', 'a client certificate'),
  new Option('--client-key <path>', 'its key'),
  new Option('--tls-server-name <name>', "the name in the server's certificate"),
  new Option('--insecure-skip-tls-verify', "do not check the server's certificate"),
  new Option('--request-timeout <time>', 'how long to wait for a reply (default: 25s)').argParser(text =>
    durationFlag(text.replace(/^\d+$/, '$&s')),
  ),
  new Option('--cache-dir <dir>', 'accepted, with no effect'),
  new Option('--disable-compression', 'accepted, with no effect'),
  new Option('--loglevel <level>', 'accepted, with no effect'),
  new Option('-v, --kloglevel <level>', 'accepted, with no effect'),
];

export const connectionOptions = (): Option[] => [...everydayOptions(), ...rareOptions()];

/** Adds kubectl's flags, for `connect`. Call it after the command's own options, whose flags win. */
export function withConnection(command: Command): Command {
  const taken = new Set(command.options.flatMap(option => option.long ?? []));
  for (const option of [...everydayOptions(), ...rareOptions().map(rare => rare.hideHelp())]) {
    if (!taken.has(option.long ?? '')) command.addOption(option);
  }
  return command;
}

export const allNamespacesOption = (): Option =>
  new Option('-A, --all-namespaces', 'look in every namespace');

/** `-f`, for `readManifests`. It gives `filename: string[]`. */
export const filenameOption = (): Option =>
  new Option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated').argParser(
    repeated,
  );

export const outputOption = (...formats: string[]): Option =>
  new Option('-o, --output <format>', 'print this format instead').choices(formats);
