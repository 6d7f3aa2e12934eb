import { z } from 'zod';
import { findingsOf } from '../findings/index.ts';
import { runSchema, type Run } from './run.ts';
import { sampleRecord } from './sample.ts';

const { samples, capacities, status, series, tuning } = runSchema.shape;

const progressSchema = z.object({
  /** What is happening now, in words. */
  activity: z.string(),
  /** From 0 to 1, over the whole run. */
  share: z.number(),
  remainingMs: z.number().optional(),
  liveKhz: z.number().optional(),
});

export const runEventSchema = z.discriminatedUnion('type', [
  progressSchema.extend({ type: z.literal('progress') }),
  z.object({ type: z.literal('started'), run: runSchema }),
  z.object({ type: z.literal('sample'), sample: samples.element, position: z.int().nonnegative().optional() }),
  // A long window so far. It takes the place of the part before it, and with no sample withdraws that.
  z.object({ type: z.literal('part'), sample: samples.element.optional(), position: z.int().nonnegative() }),
  z.object({ type: z.literal('capacity'), capacity: capacities.element }),
  z.object({ type: z.literal('series'), series: series.element }),
  z.object({ type: z.literal('tuning'), tuning: tuning.unwrap() }),
  z.object({ type: z.literal('finished'), status, message: z.string().optional() }),
]);

export type Progress = z.output<typeof progressSchema>;
export type RunEvent = z.output<typeof runEventSchema>;

/** As other programs read it. */
export function eventRecord(event: RunEvent): RunEvent {
  if (event.type === 'started')
    return { ...event, run: { ...event.run, samples: event.run.samples.map(sampleRecord) } };
  return 'sample' in event && event.sample ? { ...event, sample: sampleRecord(event.sample) } : event;
}

/** The engine, the window, the terminal and the history all build their run with this. */
export function fold(run: Run | undefined, event: RunEvent): Run | undefined {
  if (event.type === 'started') return event.run;
  if (!run) return undefined;
  switch (event.type) {
    case 'sample':
    case 'part':
      return { ...run, samples: run.samples.slice(0, event.position).concat(event.sample ?? []) };
    case 'capacity':
      return { ...run, capacities: [...run.capacities, event.capacity] };
    case 'series':
      return { ...run, series: [...run.series, event.series] };
    case 'tuning':
      return { ...run, tuning: event.tuning };
    case 'finished':
      return { ...run, status: event.status, message: event.message, findings: findingsOf(run) };
    case 'progress':
      return run;
  }
}
