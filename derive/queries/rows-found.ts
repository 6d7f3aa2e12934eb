// The rows that a statement finds in the application and in the workload: at first, and once the scripts have run.
import { clockMs } from '../../core/base/clock.ts';
import { groupsOf, mean, sum } from '../../core/base/collections.ts';
import type { Unlike } from '../../core/plan/coverage.ts';
import { isPlainRead } from '../../core/script/classify.ts';
import { wordsOf } from '../../core/script/scan.ts';
import type { Source } from '../sources/source.ts';
import { tokensOf } from '../sql-text.ts';
import type { Sent } from '../traffic/occurrences.ts';
import { isTable } from '../translation/tree.ts';
import { isCount, keyNamedBy, writtenBy } from './conditions.ts';
import { recordedRowsOf, type Step } from './kinds.ts';
import type { Outcome } from './outcome.ts';
import type { Call } from './proof.ts';
import { rowsNamedBy } from './queues.ts';
import { asSent } from './shapes.ts';

const MOST_REPEATING_MS = 3000;
const MOST_ASKING_MS = 4000;
const MOST_ASKED_OF_A_STATEMENT = 8;

/** One statement of one script. */
export interface Tried {
  outcome: Outcome;
  step: Step;
  calls: Call[];
}

export type Rows = Unlike['rows'];

function recordedRows(sent: Sent | undefined, { query }: Step): number | undefined {
  if (!isCount(query)) return sent?.rows;
  const count = sent?.result?.[0]?.[0];
  return count ? Number(count) : undefined;
}

/** For each call. A recording has them, and otherwise the source is asked what the logged reads find. */
async function firstRowsOf({ outcome, step, calls }: Tried, source: Source | undefined): Promise<Rows> {
  const { occurrences, transaction, isReplayed, catalog } = outcome.kind;
  const { query, place, shape } = step;
  const { text, counted, cursor } = shape;
  if (cursor || (query && outcome.script.suppliedByOthers.includes(query))) return undefined;
  const mayAsk =
    source &&
    isReplayed &&
    !transaction.searchPath &&
    !query?.isPoll &&
    isPlainRead(wordsOf(tokensOf(query?.sql ?? '', catalog.dialect)));
  // One statement may find its row in one kind of transaction, and none in another.
  const own = query ? recordedRowsOf(outcome.kind, query) : [];
  const overAll = counted.calls > 0 ? counted.rows / counted.calls : undefined;
  const usual = isCount(query) ? undefined : overAll !== undefined && own.length > 0 ? mean(own) : overAll;
  const namesRows = query?.mentions.some(({ role, constant }) => role === 'equal' && !constant);
  const pairs: [application: number, workload: number][] = [];
  let asked = 0;
  for (const passes of groupsOf(calls, ({ occurrence }) => occurrence))
    for (const [pass, { occurrence = isReplayed ? 0 : -1, rows }] of passes.entries()) {
      const sent = occurrences[occurrence]?.sent[place]?.[pass];
      const recorded = recordedRows(sent, step);
      const sql =
        sent && recorded === undefined && mayAsk && asked++ < MOST_ASKED_OF_A_STATEMENT && asSent(text, sent.slots);
      const found = sql
        ? await source.askNumber(
            isCount(query) ? `SELECT * FROM (${sql}) AS found` : `SELECT count(*) FROM (${sql}) AS found`,
          )
        : (recorded ?? usual);
      // The source may not have the row yet, or any more.
      const isGone = sql && found === 0 && rows > 0 && namesRows;
      if (found !== undefined && !isGone) pairs.push([found, rows]);
    }
  const meanOf = (side: number): number => mean(pairs.map((pair) => pair[side] ?? 0));
  return pairs.length > 0 ? { application: meanOf(0), workload: meanOf(1) } : undefined;
}

/** `all` has the costliest first, since the source is asked only for a while. */
export async function rowsAtFirst(all: readonly Tried[], source: Source): Promise<Rows[]> {
  const deadlineMs = clockMs() + MOST_ASKING_MS;
  const found: Rows[] = [];
  for (const each of all) found.push(await firstRowsOf(each, clockMs() < deadlineMs ? source : undefined));
  return found;
}

/** A queue may have run dry by now, or piled up. Undefined where no script writes what the statement reads. */
export async function rowsLater(all: readonly Tried[]): Promise<(number | undefined)[]> {
  const written = new Set(
    all.flatMap(({ outcome }) => outcome.kind.queries.flatMap(writtenBy)).map(({ relation }) => relation),
  );
  const deadlineMs = clockMs() + MOST_REPEATING_MS;
  const repeated = new Map<Outcome, Call[]>();
  const found: (number | undefined)[] = [];
  for (const { outcome, step } of all) {
    const { verb, tree: { uses = [] } = {} } = step.query ?? {};
    const mayDrift = verb === 'insert' ? uses.length > 1 : uses.some(({ relation }) => written.has(relation));
    if (mayDrift && !repeated.has(outcome) && clockMs() < deadlineMs)
      repeated.set(outcome, (await outcome.again?.()) ?? []);
    const rows = repeated.get(outcome)?.flatMap((call) => (call.step === step ? call.rows : [])) ?? [];
    found.push(mayDrift && rows.length > 0 ? mean(rows) : undefined);
  }
  return found;
}

/** Only there does a write meet the rows that other scripts hand on to it. */
export function rowsAmongOthersOf({ outcome, step }: Tried): Rows {
  const workload = outcome.rowsAmongOthers.get(step);
  const { query } = step;
  if (workload === undefined || !query) return undefined;
  const recorded = recordedRowsOf(outcome.kind, query);
  if (recorded.length > 0) return { application: mean(recorded), workload };
  if (!keyNamedBy(query)) return undefined;
  // A log has no rows, but the application would not have sent this for a job that it had not found.
  if (outcome.script.suppliedByOthers.includes(query)) return { application: Math.max(1, workload), workload };
  // A DELETE that lists its keys is taken to have found them.
  const named =
    query.verb === 'delete' && !step.loop ? rowsNamedBy(query, outcome.kind) / outcome.kind.transaction.count : 0;
  return named > 1 && outcome.script.hasAddedRows ? { application: named, workload } : undefined;
}

/** Those that it goes through without returning them, as a sum does: now, and on average in a sample. */
export function rowsScannedBy({ outcome, step, calls }: Tried): Rows {
  const growing = [...((step.query && outcome.script.outgrown.get(step.query)) ?? [])].filter(([table]) =>
    calls.some(({ scanned }) => scanned.includes(table)),
  );
  const application = sum(growing.map(([table]) => (isTable(table) ? table.rows : 0)));
  return growing.length > 0
    ? { application, workload: application + sum(growing.map(([, rows]) => rows / 2)) }
    : undefined;
}
