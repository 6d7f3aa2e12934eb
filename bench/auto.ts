// How soon Auto effort answers, and how often it names a winner where there is none.
import { clockMs } from '../core/base/clock.ts';
import { sum } from '../core/base/collections.ts';
import { contrastsOf, isWon, type Contrast } from '../core/conclusions/contrasts.ts';
import { answerOf } from '../core/conclusions/index.ts';
import { budgetMsOf, repeatsOf, spanOf } from '../core/plan/load.ts';
import { atItsEffort, parsePlan, type Plan, type PlanInput } from '../core/plan/plan.ts';
import { expandPlan } from '../core/plan/series.ts';
import { fold, type RunEvent } from '../core/run/events.ts';
import { pointsOf } from '../core/run/points.ts';
import type { Run } from '../core/run/run.ts';
import { builtInPresets, builtInWorkloads } from '../engine/documents/catalog.ts';
import { run as runPlan } from '../engine/operations/run.ts';
import { HOST } from '../engine/os/machine.ts';
import { endThreads } from '../engine/sampling/threads.ts';
import { report, runHere } from './harness.ts';

const MOST_BUDGET_S = 300;
export const TRIES = 3;
const LONGEST_STANDARD_S = 120;
const SELF_RUNS = 60;
/** If each run errs 5 % of the time, more than this many of 60 do in 3 % of trials. */
const MOST_FALSE_WINNERS = 6;

export const presetPlan = (name: string): Plan => builtInPresets().find(({ id }) => id === name)!.plan;
export const askedIn = (run: Run): Contrast[] => contrastsOf(run, pointsOf(run)).filter(({ isAsked }) => isAsked);

/** Runs at Auto effort from cold threads. `seconds` is until `isAnswered`, which stops it, and Infinity if that never holds. */
export async function timeUntil(
  plan: Plan,
  isAnswered: (run: Run) => boolean,
): Promise<{ run: Run; seconds: number; measuringMs: number }> {
  await endThreads();
  const stopper = new AbortController();
  const calledMs = clockMs();
  let [startedMs, sampledMs, seconds] = [0, 0, Infinity];
  let run: Run | undefined;
  const emit = (event: RunEvent): void => {
    run = fold(run, event);
    if (event.type === 'started') startedMs = clockMs();
    if (event.type === 'sample') sampledMs = clockMs();
    if (event.type === 'progress' || !run || seconds < Infinity || !isAnswered(run)) return;
    seconds = (clockMs() - calledMs) / 1000;
    stopper.abort();
  };
  await runPlan(
    { plan: { ...plan, effort: 'auto' } },
    { signal: stopper.signal, emit: (event) => emit(event as RunEvent) },
  );
  if (run!.status === 'failed') throw new Error(run!.message);
  return { run: run!, seconds, measuringMs: sampledMs - startedMs };
}

/** Standard's own time where that is short. Otherwise its warm-ups and windows alone, which is less. */
async function standardSeconds(plan: Plan, { series }: Run): Promise<{ seconds: number; isMeasured: boolean }> {
  const standard = { ...plan, effort: 'standard' } as const;
  const { warmupMs, windowMs, ops } = spanOf(standard);
  const leastS = ((warmupMs + windowMs) * series.length * plan.clients.length * repeatsOf(standard)) / 1000;
  if (!ops && leastS > LONGEST_STANDARD_S) return { seconds: leastS, isMeasured: false };
  await endThreads();
  const startMs = clockMs();
  await runHere(standard);
  return { seconds: (clockMs() - startMs) / 1000, isMeasured: true };
}

export async function timeTries(
  plan: Plan,
  isAnswered: (run: Run) => boolean,
): Promise<{ run: Run; seconds: number[] }> {
  const tries = [];
  while (tries.length < TRIES) tries.push(await timeUntil(plan, isAnswered));
  return { run: tries.at(-1)!.run, seconds: tries.map(({ seconds }) => seconds) };
}

async function reportShare(name: string, plan: Plan, atMost: number, isAnswered: (run: Run) => boolean): Promise<void> {
  const { run, seconds } = await timeTries(plan, isAnswered);
  const standard = await standardSeconds(plan, run);
  const against = `${standard.isMeasured ? '' : 'at least '}${Math.round(standard.seconds)} s`;
  report(
    `${name} / Standard's time`,
    seconds.map((each) => each / standard.seconds),
    { atMost },
    `${seconds.map(Math.round).join(', ')} s against ${against}: ${answerOf(run).headline}`,
  );
}

function budgetSeconds(plan: Plan): number {
  const auto = atItsEffort<Plan>({ ...plan, effort: 'auto' });
  return budgetMsOf(auto, expandPlan(auto, builtInWorkloads(), HOST).series) / 1000;
}

export async function auto(): Promise<void> {
  const vary = [{ name: 'synchronous', values: ['OFF', 'FULL'] }];
  const inserts = parsePlan({ workloads: ['insert-user'], vary, clients: '1,4,16' });
  await reportShare(
    'insert-user, a verdict at each level',
    inserts,
    0.333,
    (run) => askedIn(run)[0]?.levels.filter(isWon).length === inserts.clients.length,
  );

  const hasWinner = ({ levels }: Contrast): boolean => levels.some(isWon);
  const tour = await timeTries(presetPlan('tour'), (run) => run.status === 'done' && askedIn(run).every(hasWinner));
  report('the tour, to its end with both winners named (s)', tour.seconds, { atMost: 45 }, answerOf(tour.run).headline);

  for (const name of ['lock', 'inserts', 'durability', 'sqlite-vs-postgres'])
    await reportShare(`${name}, first headline verdict`, presetPlan(name), 0.25, (run) => askedIn(run).some(hasWinner));

  const longest = Math.max(...builtInPresets().map(({ plan }) => budgetSeconds(plan)));
  report("the presets' longest default budget (s)", [longest], { atMost: MOST_BUDGET_S }, 'auto-presets runs them all');
}

export async function autoPresets(): Promise<void> {
  for (const { id, plan } of builtInPresets()) {
    const { run, seconds, measuringMs } = await timeUntil(plan, ({ status }) => status === 'done');
    const detail = `${Math.round(seconds)} s in all: ${answerOf(run).headline}`;
    report(`${id}, measuring time (s)`, [measuringMs / 1000], { atMost: budgetSeconds(plan) }, detail);
  }
}

/** One level has the largest alpha, and the early looks are where a sequential test errs most, so short runs are a fair trial. */
export async function autoSelf(): Promise<void> {
  const experiment = { workloads: ['write-post'] } satisfies PlanInput;
  const plan: PlanInput = {
    ...{ ...experiment, label: 'A', alongside: [{ ...experiment, label: 'B' }] },
    ...{ clients: 4, effort: 'auto', warmupMs: 20, durationMs: 100, budgetMs: 3500 },
  };
  const runs: Run[] = [];
  while (runs.length < SELF_RUNS) runs.push(await runHere(plan));
  const named = runs.filter((run) => askedIn(run)[0]!.levels.some(isWon)).length;
  const pairs = sum(runs.map(({ samples }) => samples.length)) / 2 / SELF_RUNS;
  const detail = `5 % is 3; ${pairs.toFixed(1)} pairs a run, in windows of 100 ms`;
  report(`a plan against itself, winners named in ${SELF_RUNS} runs`, [named], { atMost: MOST_FALSE_WINNERS }, detail);
}
