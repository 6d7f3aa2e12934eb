import type { Dialect } from '../databases/index.ts';
import type { Plan } from '../plan/plan.ts';
import type { Measured, WindowRule } from '../plan/span.ts';
import type { Workload } from '../plan/workload.ts';
import type { Run, Series } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';

/** A kind of run, as one plan has it. The rest of Kilohertz asks what it does, and never which it is. */
export interface Mode<Name extends string = string> {
  name: Name;
  /** The command that runs it, and the flags that only that command has. */
  command: string;
  flags: string[];

  /** The plan that the series are made from. */
  seriesPlan: Plan;
  /** Throws an InputError at what it cannot measure. */
  check?(series: readonly Series[], workloads: readonly Workload[]): void;
  /** SQL that it will run after the set-up, which the user's server must be as safe from. */
  laterSql?(dialect: Dialect): string;
  /** It makes the changes that it compares, so the user is offered none, and its series are not set against each other. */
  makesChanges: boolean;
  /** Each series has one point, at a rate and a client count that the mode finds. */
  findsRate: boolean;

  window: WindowRule;
  /** For a report, where the plan's clients, window and rate do not say what ran. */
  loadFacts?: [name: string, value: string][];
  /** The length of its unbroken windows, which are reported over time. */
  sustainMs: number | undefined;
  /** Of a point. It is the most, where the mode is adaptive. */
  repeats: number;
  /** Whether asking for more repeats would have it take them. */
  takesRepeats: boolean;
  /** It decides from its samples how many more to take. */
  isAdaptive: boolean;
  /** A finished run can be given more time. */
  canMeasureMore: boolean;
  /** The time that it keeps within, if it has one. */
  budgetMs?(series: Measured): number;
  /** It cannot tell what it will measure next, only when it must end. */
  isOpenEnded: boolean;
  /** With a budget, about the most that it will take. */
  guessMs(series: Measured): number;

  /** Whether a sample counts towards a point. */
  isResult(sample: Sample, run: Run): boolean;
  /** For the line of progress, after the series and the clients. */
  activityOf(sample: Pick<Sample, 'purpose' | 'repeat' | 'rate'>): string[];
}
