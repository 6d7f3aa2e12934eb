import { Scope } from '../../core/script/scope.ts';
import { isOneQuery, rowEffectOf } from '../../core/script/classify.ts';
import { renderSql } from '../../core/script/statement.ts';
import { toText, type Value } from '../../core/script/value.ts';
import { oneLine } from '../../core/base/text.ts';
import type { TriedStatement } from '../../core/run/trial.ts';
import type { Explanation, ResultSet } from '../drivers/connection.ts';
import { execute, query, QueryError } from '../drivers/query.ts';
import { compileSpec } from '../clients/program.ts';
import { capture } from '../clients/variables.ts';
import { comparedRows } from './compared-rows.ts';
import { drawExamples } from './examples.ts';
import { tablesBehind } from './plan-of.ts';
import { timed, walk, withConnection, withKeptConnection, type OneOffJob } from './job.ts';

const ROWS_SHOWN = 5;
const LONGEST_TEXT = 1000;
const shown = (value: Value): string => oneLine(toText(value), 120);

/** Runs each script once, and reports what every statement did. */
export function tryOnce(job: OneOffJob): Promise<TriedStatement[]> {
  const { spec } = job;
  const program = compileSpec(spec);
  const scope = new Scope(program.slots, spec.series.variables, spec.seeding);
  for (const statement of program.statements) statement.keepsRows = true;
  // Only a prepared statement's plan depends on the calls before it.
  const needsExamples =
    !spec.skipsPlans &&
    program.statements.some(({ pasted, protocol, slots }) => !pasted && protocol === 'prepared' && slots.length > 0);
  const examples = needsExamples ? drawExamples(program, spec) : [];

  return (spec.keepsConnection ? withKeptConnection : withConnection)(
    job,
    { statements: program.statements },
    async (context) => {
      const tried: TriedStatement[] = [];
      for (const [index, steps] of program.scripts.entries()) {
        const script = program.names[index]!;
        for (const { statement, values } of walk(steps, scope, program.slots)) {
          if (!statement) continue;
          let outcome: { results: ResultSet[]; ms: number; error?: string } = { results: [], ms: 0 };
          let plan: Explanation = { lines: [], scannedTables: [], hints: [] };
          try {
            const earlier = (examples[statement.index] ?? []).map((example) =>
              example.map((value, at) => (value === undefined ? values[at]! : value)),
            );
            if (!spec.skipsPlans && isOneQuery(statement.text))
              plan = await context.driver.explain(context.connection, statement, values, earlier, spec);
            const [results, ms] = await timed(() => execute(context.connection, statement, values));
            outcome = {
              results,
              ms,
              error: statement.capture && capture(statement, results, scope, program.slots)?.message,
            };
          } catch (error) {
            if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
            outcome.error = `${error.failure.code}: ${error.message}`;
          }
          const { columns = [], rows = [], changed = 0 } = outcome.results.at(-1) ?? {};
          const hints = tablesBehind(plan.scannedTables, statement.text).map(
            (table) => `Full scan of ${table}: it slows as the table grows. An index may help.`,
          );
          hints.push(...plan.hints);
          if (columns.length > 0 && rows.length === 0)
            hints.push(
              'It returned no rows, which is cheaper than finding some. Check the seed data and the parameters.',
            );
          if (
            !outcome.error &&
            columns.length + changed === 0 &&
            rowEffectOf(statement.text) === 'changed' &&
            isOneQuery(statement.text)
          )
            hints.push(
              'It changed no rows, which is cheaper than changing some. Check the seed data and the parameters.',
            );
          const pastedText =
            statement.pasted && values.length > 0 ? oneLine(renderSql(statement, values), LONGEST_TEXT) : undefined;
          if (pastedText && statement.protocol !== 'simple')
            hints.push('Its values are written into its text, so it is not prepared.');
          const parameters = statement.slots.map((slot, at): [string, string] => [
            program.slots.names[slot]!,
            shown(values[at]!),
          ]);
          const sample = rows.slice(0, ROWS_SHOWN).map((row) => row.map(shown));
          tried.push({
            script,
            line: statement.line,
            text: statement.text,
            pastedText,
            parameters,
            columns,
            rows: sample,
            rowCount: columns.length > 0 ? rows.length : changed,
            ms: outcome.ms,
            plan: plan.lines,
            scans: plan.scannedTables,
            hints,
            error: outcome.error,
            ...(spec.isCompared && {
              compared: await comparedRows(
                context.connection,
                statement,
                values,
                { columns, rows },
                spec.series.database,
              ),
            }),
          });
          if (outcome.error) break;
        }
        if (!context.connection.inTransaction) continue;
        tried.at(-1)!.error ??= 'The script ends inside a transaction. Add COMMIT.';
        await query(context.connection, 'ROLLBACK');
      }
      return tried;
    },
  );
}
