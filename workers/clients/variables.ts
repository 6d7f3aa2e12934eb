import { InputError, type Place } from '../../core/base/errors.ts';
import type { Scope, Slots } from '../../core/script/scope.ts';
import type { Statement } from '../../core/script/statement.ts';
import type { Step } from '../../core/script/steps.ts';
import { EvaluationError, ValueList, type Value } from '../../core/script/value.ts';
import type { Failure, ResultSet } from '../drivers/connection.ts';

export function scriptFault({ source, line }: Place, reason: string): InputError {
  return new InputError({ source, line, reason: `${reason}.` }, 'workloads');
}

export function evaluate(step: Step, scope: Scope): Value {
  try {
    return step.expression(scope);
  } catch (error) {
    throw error instanceof EvaluationError ? scriptFault(step, error.message) : error;
  }
}

/** Copies the values that a statement mentions into `values`. */
export function gather(statement: Statement, { variables }: Scope, values: Value[], names: Slots): void {
  const { slots } = statement;
  for (let index = 0; index < slots.length; index++) {
    const value = variables[slots[index]!];
    if (value === undefined)
      throw scriptFault(
        statement,
        `the variable :${names.names[slots[index]!]} has no value yet. If \\gset should set it, name the column with AS, in that letter case: SQLite keeps count(*) and Total as written`,
      );
    values[index] = value;
  }
}

function collect(prefix: string, results: readonly ResultSet[], { variables }: Scope, slots: Slots): void {
  for (const { columns, rows } of results)
    columns.forEach((name, column) => {
      const slot = slots.find(prefix + name);
      if (slot === undefined) return;
      const earlier = variables[slot] instanceof ValueList ? variables[slot].items : [];
      variables[slot] = new ValueList([...earlier, ...rows.map((row) => row[column] ?? null)]);
    });
}

/** Stores a result's columns in variables, for `\gset`, `\aset` and `\collect`. */
export function capture(
  statement: Statement,
  results: readonly ResultSet[],
  scope: Scope,
  slots: Slots,
): Failure | undefined {
  const { mode, prefix } = statement.capture!;
  const rowCount = results.at(-1)?.rows.length ?? 0;
  if (mode === 'gset' && rowCount !== 1)
    return {
      code: 'GSET_ROWS',
      message: `\\gset on line ${statement.line} got ${rowCount} rows, not 1`,
      kind: 'error',
    };
  if (mode === 'collect') return void collect(prefix, results, scope, slots);
  for (const { columns, rows } of mode === 'gset' ? results.slice(-1) : results) {
    rows.at(-1)?.forEach((value, column) => {
      const slot = slots.find(prefix + columns[column]!);
      if (slot !== undefined) scope.variables[slot] = value;
    });
  }
  return undefined;
}
