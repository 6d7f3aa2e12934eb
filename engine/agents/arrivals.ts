// What a host sends is held to the rules of an import, and to being an answer to what it was asked.
import { z } from 'zod';
import { validate } from '../../core/base/validate.ts';
import type { EngineEvent, EngineOperation, EngineResults } from '../../core/contracts/engine.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { isInPlace, reachOf } from '../../core/plan/reach.ts';
import { MAX_RUN_FILE_BYTES, parseRunFile } from '../../core/run/file.ts';
import type { Run } from '../../core/run/run.ts';

const texts = z.array(z.string());
const triedSchema = z.object({
  script: z.string(),
  line: z.int(),
  text: z.string(),
  pastedText: z.string().optional(),
  parameters: z.array(z.tuple([z.string(), z.string()])),
  columns: texts,
  rows: z.array(texts),
  rowCount: z.number(),
  ms: z.number(),
  plan: texts,
  hints: texts,
  error: z.string().optional(),
});

const sideSchema = z.object({
  database: z.string(),
  text: z.string(),
  values: z.string(),
  outcome: z.string(),
  rows: texts,
});
const trialSchema = z.object({
  database: z.string(),
  notices: texts.optional(),
  statements: z.array(triedSchema),
  differences: z
    .array(z.object({ script: z.string(), reason: z.string(), sides: z.tuple([sideSchema, sideSchema]) }))
    .optional(),
});

const RESULTS: Partial<Record<EngineOperation, z.ZodType>> = {
  tryOnce: z.array(trialSchema),
  checkPgbench: z.object({ kilohertzKhz: z.array(z.number()), pgbenchKhz: z.array(z.number()) }),
  doctor: z.array(z.object({ name: z.string(), value: z.string(), meaning: z.string(), ok: z.boolean() })),
};

export function checkedResult<Name extends EngineOperation>(name: Name, result: unknown): EngineResults[Name] {
  const schema = RESULTS[name];
  return (schema && validate(schema, result, true)) as EngineResults[Name];
}

export interface Expected {
  host: string;
  plan: Plan;
  stored: Run | undefined;
  isInHistory(id: string): boolean;
}

/** Returns each of a run's events as it may be saved, and throws at one that may not. */
export function eventChecker({ host, plan, stored, isInHistory }: Expected): (event: EngineEvent) => EngineEvent {
  let run: Run | undefined;
  let isOver = false;
  let bytes = 0;
  function refuseIf(condition: boolean, what: string): void {
    if (condition) throw new Error(`${host} sent ${what}. Remove ~/.cache/kilohertz there, and try again.`);
  }
  return (event) => {
    if (event.type === 'progress' || event.type === 'listening') return event;
    const text = JSON.stringify(event.type === 'started' ? event.run : event);
    // The other events each take the place of something.
    if (['started', 'sample', 'capacity', 'series'].includes(event.type))
      refuseIf((bytes += text.length) > MAX_RUN_FILE_BYTES, 'more than a run can hold');
    refuseIf(isOver || (event.type === 'started') === (run !== undefined), 'the parts of a run out of order');
    isOver = event.type === 'finished';
    const about = 'sample' in event ? event.sample : 'capacity' in event ? event.capacity : undefined;
    refuseIf(about !== undefined && !run!.series.some(({ id }) => id === about.series), 'a series that the run lacks');
    if (event.type === 'series') {
      const { series, workloads } = run!;
      refuseIf(
        series.some(({ id }) => id === event.series.id) || !workloads[event.series.workload],
        'a series that does not fit the run',
      );
      run = { ...run!, series: [...series, event.series] };
    }
    if (event.type !== 'started') return event;

    run = parseRunFile(text, `The run from ${host}`)[0]!;
    const agreed = reachOf(plan);
    const isAsAsked =
      reachOf(run.plan).every((each) => agreed.includes(each)) && isInPlace(run.plan) === isInPlace(plan);
    refuseIf(!isAsAsked || (stored ? run.id !== stored.id : isInHistory(run.id)), 'a run that it was not asked for');
    // Its calendar may be wrong, and the history is in the order of ours.
    const startedAt = stored?.startedAt ?? new Date().toISOString();
    return { type: 'started', run: { ...run, startedAt, samples: stored?.samples ?? [] } };
  };
}
