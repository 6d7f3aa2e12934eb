// A run as the history holds it: a body and a row for each sample, any of which may have been damaged since.
import { z } from 'zod';
import { unique } from '../../core/base/collections.ts';
import { plural } from '../../core/base/format.ts';
import { findingsOf } from '../../core/findings/index.ts';
import { runSchema, type Run } from '../../core/run/run.ts';
import { sampleSchema, type Sample } from '../../core/run/sample.ts';
import { upgraded } from '../../core/run/upgrade.ts';

export interface RunRow extends Pick<Run, 'name' | 'notes' | 'status'> {
  body: string | null;
  /** How many were saved. */
  samples: number;
}

export interface StoredRun {
  run: Run;
  /** Says what is missing, if anything is. It is among the run's notices too. */
  loss?: string;
}

const bodySchema = runSchema.omit({ name: true, notes: true, status: true, samples: true });
/** Compiled, since opening a run checks every bucket of every sample. */
const quickSampleSchema = z.compile(sampleSchema);

export function jsonOrNothing(text: string | null): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

/** Undefined if its body cannot be read. A run that has lost samples is no longer done, so it can be resumed. */
export function storedRunOf({ body, samples: saved, ...columns }: RunRow, bodies: string[]): StoredRun | undefined {
  const head = bodySchema.safeParse(jsonOrNothing(body)).data;
  if (!head) return undefined;
  const samples = bodies
    .flatMap((each) => quickSampleSchema.safeParse(jsonOrNothing(each)).data ?? [])
    .filter(({ series }) => head.series.some(({ id }) => id === series));
  const run = upgraded({ ...head, ...columns, samples });
  if (samples.length >= saved) {
    // A run that never finished never had its findings worked out.
    const hasFindings = run.status !== 'running' && run.status !== 'interrupted';
    return { run: hasFindings ? run : { ...run, findings: findingsOf(run) } };
  }
  const loss = `Damage to the history cost run ${run.id} ${saved - samples.length} of its ${plural(saved, 'sample')}.`;
  const status = run.status === 'done' ? 'interrupted' : run.status;
  return { run: { ...run, status, notices: unique([...run.notices, loss]), findings: findingsOf(run) }, loss };
}

const measurementOf = ({ series, clients, repeat, ops, seconds }: Sample): string =>
  [series, clients, repeat, ops, seconds].join();

/** Whether `whole` holds every measurement that `part` does. */
export function holdsAllOf(whole: Run, part: Run): boolean {
  const held = new Set(whole.samples.map(measurementOf));
  const labelsOf = ({ series }: Run): string => JSON.stringify(series.map(({ id, label }) => [id, label]));
  return labelsOf(whole) === labelsOf(part) && part.samples.every((sample) => held.has(measurementOf(sample)));
}

/** Whether a copy of a run got further: it has more samples, or it finished with the same ones. */
export function addsTo(own: Run, copy: Run): boolean {
  if (own.status === 'running' || !holdsAllOf(copy, own)) return false;
  return !holdsAllOf(own, copy) || (copy.status === 'done' && own.status !== 'done');
}

/** Whether a copy of a tuning has something to try that `own` does not. A resumed tuning would run it. */
export function bringsCandidates(own: Run, copy: Run): boolean {
  const termsOf = ({ tuning }: Run): string[] =>
    (tuning?.field ?? []).map(({ kind, sql, setting, access }) => JSON.stringify([kind, sql, setting, access]));
  const known = new Set(termsOf(own));
  return termsOf(copy).some((terms) => !known.has(terms));
}

/** `own`, with what a later copy of it went on to measure. Its words, plan and SQL stay its own. */
export function continued(own: Run, later: Run): Run {
  const { status, message, capacities, findings, notices, tuning } = later;
  const kept = new Map(own.samples.map((sample) => [measurementOf(sample), sample]));
  const samples = later.samples.map((sample) => kept.get(measurementOf(sample)) ?? sample);
  return { ...own, notes: own.notes || later.notes, status, message, capacities, findings, notices, tuning, samples };
}
