// The other machines that a plan names: the hosts that it runs on, and the agents that its load comes from.
import { z } from 'zod';
import { sum } from '../base/collections.ts';
import { InputError, oneOf } from '../base/errors.ts';
import { parseDurationMs, parseNumber } from '../base/typed-values.ts';
import { parsedBy } from '../base/validate.ts';

export const MAX_AGENTS = 256;
const MAX_HOSTS = 8;

export interface SshHost {
  kind: 'ssh';
  /** Its URL without the price. */
  name: string;
  user: string | undefined;
  host: string;
  port: string | undefined;
  monthlyPrice: number | undefined;
}

export interface Cluster {
  kind: 'kubernetes';
  namespace: string;
  pods: number;
  /** What each pod requests, as Kubernetes writes quantities. */
  cpu: string;
  memory: string;
  context: string | undefined;
  deadlineMs: number | undefined;
}

// No part may begin with a dash, which ssh or kubectl would read as an option.
const SSH_URL = /^(ssh:\/\/(?:(\w[\w.@+-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d{1,5}))?)\/?(?:\?(.*))?$/i;
const CLUSTER_URL = /^kubernetes:\/\/([a-z\d](?:[a-z\d-]{0,61}[a-z\d])?)\/?(?:\?(.*))?$/;
const QUANTITY = /^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$/;

function optionsIn<Name extends string>(query: string | undefined, names: Name[]): Partial<Record<Name, string>> {
  const pairs = [...new URLSearchParams(query)].map(([name, value]) => [oneOf('option', name, names), value]);
  return Object.fromEntries(pairs) as Partial<Record<Name, string>>;
}

export function parseHost(text: string): SshHost {
  const [, name, user, host, address, port, query] = SSH_URL.exec(text.trim()) ?? [];
  // The text is not echoed, because it may hold a password.
  if (!name || (port && (Number(port) < 1 || Number(port) > 65535)))
    throw new InputError('A machine is given as ssh://[USER@]HOST[:PORT], with no password or path.');
  const { price } = optionsIn(query, ['price']);
  const monthlyPrice = price === undefined ? undefined : parseNumber(price);
  if (monthlyPrice !== undefined && !(monthlyPrice >= 0 && monthlyPrice <= 1e9))
    throw new InputError(`A price is dollars a month, as in ${name}?price=40.`);
  return { kind: 'ssh', name, user, host: (host ?? address)!, port, monthlyPrice };
}

export const hostLabel = (url: string): string => parseHost(url).name.slice('ssh://'.length);

/** Equal for plans that use the same hosts and agents, whatever their prices. */
export const machinesOf = ({ on, loadFrom }: { on?: string[]; loadFrom?: string[] }): string =>
  JSON.stringify([on?.map(hostLabel), loadFrom]);

/** A run is of one machine, so each host gets a plan of its own, with its price. */
export function plansByHost<T extends { on?: string[]; monthlyPrice?: number }>(plan: T): T[] {
  const planOn = (url: string): T => ({
    ...plan,
    on: [url],
    monthlyPrice: parseHost(url).monthlyPrice ?? plan.monthlyPrice,
  });
  return plan.on?.map(planOn) ?? [plan];
}

function parseCluster(text: string): Cluster {
  const [, namespace, query] = CLUSTER_URL.exec(text.trim()) ?? [];
  if (!namespace)
    throw new InputError('Agents are given as ssh://[USER@]HOST[:PORT] or kubernetes://NAMESPACE?pods=N.');
  const options = optionsIn(query, ['pods', 'cpu', 'memory', 'context', 'deadline']);
  const { pods = '1', cpu = '1', memory = '512Mi', context, deadline } = options;
  if (!/^\d+$/.test(pods) || Number(pods) < 1 || Number(pods) > MAX_AGENTS)
    throw new InputError(`Give a number of pods from 1 to ${MAX_AGENTS}, as in kubernetes://${namespace}?pods=4.`);
  if (!QUANTITY.test(cpu) || !QUANTITY.test(memory))
    throw new InputError('Give what a pod requests as Kubernetes writes it, as in cpu=500m&memory=1Gi.');
  const deadlineMs = deadline === undefined ? undefined : parseDurationMs(deadline);
  return { kind: 'kubernetes', namespace, pods: Number(pods), cpu, memory, context, deadlineMs };
}

export const parseLoadSource = (text: string): SshHost | Cluster =>
  /^\s*ssh:/i.test(text) ? parseHost(text) : parseCluster(text);

export const agentCount = ({ loadFrom = [] }: { loadFrom?: string[] }): number =>
  sum(loadFrom.map(parseLoadSource).map((source) => (source.kind === 'ssh' ? 1 : source.pods)));

/** Where our HTTP server listens for agents. Port 0 is any free one. */
export function parseListen(text: string): { address: string; port: number } {
  const [, name, address, port = '0'] = /^(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text.trim()) ?? [];
  if (!(name ?? address) || Number(port) > 65535 || /^[0.:]+$/.test((name ?? address)!))
    throw new InputError('Give the address at which the agents reach the server, as in 10.0.0.5 or 10.0.0.5:8080.');
  return { address: (name ?? address)!, port: Number(port) };
}

const textThat = (parse: (text: string) => unknown): z.ZodType<string, string> =>
  z.string().transform(parsedBy((text) => (parse(text), text.trim())));

const urlsThat = (parse: (text: string) => unknown, most: number): z.ZodType<string[], string | string[]> =>
  z
    .union([textThat(parse), z.array(textThat(parse)).min(1).max(most, `Give at most ${most} machines.`)])
    .transform((urls) => [urls].flat());

/** Their keys in a plan. */
export const machineShape = {
  on: urlsThat(parseHost, MAX_HOSTS).optional().describe('ssh://[USER@]HOST[:PORT][?price=N]. Each gets a run'),
  loadFrom: urlsThat(parseLoadSource, MAX_AGENTS).optional().describe('ssh://… or kubernetes://NAMESPACE?pods=N'),
  sshConfig: z.string().min(1).optional().describe('Passed to ssh as -F'),
  image: z
    .string()
    .regex(/^\w[\w./:@-]{0,400}$/, 'An image is named as in node:24-slim.')
    .optional()
    .describe("The pods' image"),
  listen: textThat(parseListen).optional().describe('ADDRESS[:PORT], at which agents reach the HTTP server'),
};

export const MACHINE_FLAGS = {
  on: '--on',
  loadFrom: '--load-from',
  sshConfig: '--ssh-config',
  image: '--image',
  listen: '--listen',
} satisfies Record<keyof typeof machineShape, string>;

/** Each value that a plan gives one of these flags. */
export const machineFlagsOf = (plan: Partial<Record<keyof typeof MACHINE_FLAGS, string | string[]>>): string[][] =>
  Object.entries(MACHINE_FLAGS).flatMap(([key, flag]) =>
    [plan[key as keyof typeof MACHINE_FLAGS] ?? []].flat().map((value) => [flag, value]),
  );
