import { expect, test } from 'vitest';
import { builtInPresets, builtInWorkloads } from '../../engine/documents/catalog.ts';
import { HOST } from '../../engine/os/machine.ts';
import { commandFor } from './command.ts';
import { budgetMsOf, guessRunMs, spanOf } from './load.ts';
import { atItsEffort, editPlan, parsePlan } from './plan.ts';
import { expandPlan } from './series.ts';

const tour = builtInPresets().find(({ id }) => id === 'tour').plan;

test("every preset's first pass is expected to fit its budget, which is under 5 minutes", () => {
  for (const { plan: typed } of builtInPresets().filter(({ plan }) => !plan.sustainMs)) {
    const plan = atItsEffort({ ...typed, effort: 'auto' });
    const { series } = expandPlan(plan, builtInWorkloads(), { ...HOST, cores: 2 });
    expect(guessRunMs({ ...plan, repeats: 1 }, series)).toBeLessThan(budgetMsOf(plan, series));
    expect(guessRunMs(plan, series)).toBeLessThan(300_000);
  }
});

test('Auto times the presets that count, unless the user gives a count', () => {
  const counting = builtInPresets().filter(({ plan }) => plan.ops);
  expect(counting.map(({ id }) => id)).toEqual(['inserts', 'insert-sweep']);
  for (const { plan } of counting) {
    const spanWith = (changes) => spanOf(parsePlan(atItsEffort(editPlan(plan, changes))));
    expect(spanWith({ effort: 'auto' })).toEqual({ warmupMs: 100, windowMs: 350, ops: undefined });
    expect([spanWith({ effort: 'auto', ops: 7 }).ops, spanWith({ effort: 'standard' }).ops]).toEqual([7, 100_000]);
  }
});

test("the tour's own budget gives way to the user's, and is not repeated where it would be refused", () => {
  const command = (changes) => commandFor(parsePlan(editPlan(tour, changes)));
  expect(command({})).toContain('--budget 36s');
  expect(command({ budgetMs: '5s' })).toContain('--budget 5s');
  expect(command({ effort: 'quick' }) + command({ repeats: 2 })).not.toContain('--budget');
});
