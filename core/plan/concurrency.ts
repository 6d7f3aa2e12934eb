import { InputError, oneOf } from '../base/errors.ts';

/** What a client is, with the runtimes that each kind stands for. */
export const CONCURRENCIES = {
  threads: 'Java, Rust, Puma',
  tasks: 'Go, Tokio, Elixir',
  processes: 'gunicorn, PHP-FPM, Puma workers, Node cluster',
};
export type ConcurrencyKind = keyof typeof CONCURRENCIES;

const DEFAULT_MOST_PROCESSES = 64;
export const MAX_PROCESSES = 256;

/** A series stored before there was a choice has none, and ran as threads. */
type HasConcurrency = { concurrency?: string };

export function parseConcurrency(text: string): string {
  const count = /^processes\s*:\s*(.*)$/i.exec(text.trim())?.[1];
  if (count === undefined) return oneOf('concurrency', text, Object.keys(CONCURRENCIES));
  if (/^\d+$/.test(count) && Number(count) >= 1 && Number(count) <= MAX_PROCESSES) return `processes:${Number(count)}`;
  throw new InputError(`Give a number of processes from 1 to ${MAX_PROCESSES}, as in processes:4.`);
}

export const concurrencyKind = ({ concurrency = 'threads' }: HasConcurrency): ConcurrencyKind =>
  concurrency.split(':')[0] as ConcurrencyKind;

/** How many processes share these clients. */
export const processCount = (series: HasConcurrency, clients: number): number =>
  concurrencyKind(series) === 'processes'
    ? Math.min(clients, Number(series.concurrency!.split(':')[1] ?? DEFAULT_MOST_PROCESSES))
    : 1;
