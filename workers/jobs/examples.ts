import type { Program } from '../../core/script/program.ts';
import { Scope } from '../../core/script/scope.ts';
import { BRANCH, SET } from '../../core/script/steps.ts';
import { EvaluationError, isTrue, type Value } from '../../core/script/value.ts';
import type { SeriesSpec } from '../messages.ts';

const DRAWS = 300;
/** Enough to settle a plan, where values are large or a script is long. */
const FEWEST_DRAWS = 10;
const MOST_DRAWN = 2_000_000;

/** The values of one call. Those that only the database could give are undefined. */
export type Example = (Value | undefined)[];

/** For each statement, values that a run might call it with, found without running any SQL. */
export function drawExamples(
  program: Program,
  { series, seeding }: SeriesSpec,
  areEnough: (examples: Example[][]) => boolean = () => false,
): Example[][] {
  const scope = new Scope(program.slots, series.variables, seeding);
  const examples = program.statements.map((): Example[] => []);
  for (let draw = 0, drawn = 0; draw < DRAWS && (draw < FEWEST_DRAWS || drawn < MOST_DRAWN); draw++) {
    for (const steps of program.scripts) {
      for (let next = 0; next < steps.length;) {
        const { kind, statement, slot, expression, skip } = steps[next++]!;
        if (statement) examples[statement.index]!.push(statement.slots.map((each) => scope.variables[each]));
        try {
          const value = expression(scope);
          drawn += typeof value === 'string' ? value.length : 20;
          if (kind === SET) scope.variables[slot] = value;
          if (kind === BRANCH && !isTrue(value)) next += skip;
        } catch (error) {
          if (!(error instanceof EvaluationError)) throw error;
          if (kind === SET) scope.variables[slot] = undefined;
        }
      }
    }
    if (areEnough(examples)) break;
  }
  return examples;
}
