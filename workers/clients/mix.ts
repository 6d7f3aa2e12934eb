import { maxBy } from '../../core/base/collections.ts';
import type { Program } from '../../core/script/program.ts';
import type { Scope } from '../../core/script/scope.ts';
import { SET, type Step } from '../../core/script/steps.ts';

/** A script that keeps failing to set its variable must not take another's place for good. */
const MOST_DETOURS = 10;

interface Need {
  slot: number;
  giver: number;
  detours: Map<Scope, number>;
}

/** Of the scripts that do not need the variable themselves. */
function settersOf(slot: number, { scripts, needs, slots }: Program): number[] {
  const name = slots.names[slot] ?? '';
  const sets = ({ kind, slot: its, statement }: Step): boolean => {
    if (!statement?.capture) return kind === SET && its === slot;
    const { prefix } = statement.capture;
    return statement.sql.split(/[^\p{L}\d_]+/u).some((word) => prefix + word === name);
  };
  return [...scripts.keys()].filter((script) => !needs[script]?.includes(slot) && scripts[script]?.some(sets));
}

/** Which script a client runs next: one by weight, or in its place the one that sets a variable which it `\needs`. */
export class Mix {
  private readonly runningTotals: number[];
  private readonly needs: Need[][];

  constructor(weights: readonly number[], program?: Program) {
    let total = 0;
    this.runningTotals = weights.map((weight) => (total += weight));
    const weightOf = (script: number): number => weights[script] ?? 0;
    this.needs = (program?.needs ?? []).map((slots) =>
      slots.flatMap((slot) => {
        const giver = program && maxBy(settersOf(slot, program).filter(weightOf), weightOf);
        return giver === undefined ? [] : { slot, giver, detours: new Map() };
      }),
    );
  }

  pick(scope: Scope): number {
    const { runningTotals } = this;
    if (runningTotals.length < 2) return 0;
    // Left to chance, a queue that one script fills and another empties would wander far from its length.
    const draw = scope.nextEvenFraction() * runningTotals[runningTotals.length - 1]!;
    let script = 0;
    while (runningTotals[script]! <= draw) script++;
    return this.ready(script, scope);
  }

  ready(script: number, scope: Scope): number {
    for (const { slot, giver, detours } of this.needs[script] ?? []) {
      if (scope.variables[slot] !== undefined) continue;
      const taken = detours.get(scope) ?? 0;
      if (taken >= MOST_DETOURS) continue;
      detours.set(scope, taken + 1);
      return this.ready(giver, scope);
    }
    return script;
  }
}
