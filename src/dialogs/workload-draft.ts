import type { Mistake } from '../../core/base/errors.ts';
import { DATABASES, DIALECTS, type Dialect } from '../../core/databases/index.ts';
import { compile } from '../../core/script/program.ts';
import { ScriptError, type Source } from '../../core/script/script-error.ts';
import { sqlFor } from '../../core/script/sources.ts';
import type { Sql, Workload } from '../../core/plan/workload.ts';
import type { Trial } from '../../core/run/trial.ts';
import type { Job } from '../state/use-job.ts';

const SETUP = 'The set-up';

export const STARTER: Workload = {
  name: 'my-workload',
  description: '',
  setup: `-- Your schema, as you would write it or as a dump has it.
CREATE TABLE items (id integer PRIMARY KEY, name text NOT NULL);

\\repeat 10000
\\set name random_text(20)
INSERT INTO items VALUES (:row, :name);
\\endrepeat
`,
  scripts: [{ name: 'read', weight: 1, sql: '\\set id random(1, 10000)\nSELECT name FROM items WHERE id = :id;\n' }],
  variables: {},
  settings: {},
};

/** What the parser finds, without a database: the first mistake in each source, for each dialect that it is in. */
function parserMistakes(
  sourcesFor: (dialect: Dialect) => Source[],
  names: readonly string[],
  isSetup: boolean,
): Mistake[] {
  const variables = Object.fromEntries(names.map((name) => [name, '']));
  return DIALECTS.flatMap((dialect) => {
    const found: Mistake[] = [];
    for (let sources = sourcesFor(dialect); ;) {
      try {
        compile(sources, { dialect, variables, isSetup });
        return found;
      } catch (error) {
        if (!(error instanceof ScriptError)) throw error;
        found.push({ ...error.mistake!, dialect });
        sources = sources.filter(({ name }) => name !== error.mistake!.source);
      }
    }
  });
}

export const setupMistakes = (setup: Sql, variables: readonly string[]): Mistake[] =>
  parserMistakes((dialect) => [{ name: SETUP, text: sqlFor(setup, dialect) }], variables, true);

export const scriptMistakes = (scripts: Workload['scripts'], variables: readonly string[]): Mistake[] =>
  parserMistakes((dialect) => scripts.map(({ name, sql }) => ({ name, text: sqlFor(sql, dialect) })), variables, false);

/** The editor's part that a source's name stands for: `setup`, `check` or a script's index. A loaded file is none. */
export function partNamed(source: string, { scripts }: Workload): string | undefined {
  const index = scripts.findIndex(({ name }) => name === source);
  if (index >= 0) return String(index);
  return source.startsWith(SETUP) ? 'setup' : source.startsWith('The check') ? 'check' : undefined;
}

export const sqlOfPart = (workload: Workload, part: string): Sql =>
  workload.scripts[Number(part)]?.sql ?? (part === 'check' ? (workload.check ?? '') : workload.setup);

/** A trial's mistakes, less those in SQL that has been edited since. */
export function trialMistakes({ problem, result = [] }: Job<Trial[]>, tried: Workload, now: Workload): Mistake[] {
  const failed = result.flatMap(({ statements, database }) =>
    statements.flatMap(({ script, line, error }) => {
      const dialect = DIALECTS.find((each) => DATABASES[each].name === database);
      return error ? { source: script, line, reason: `${database}: ${error}`, dialect } : [];
    }),
  );
  return [...(problem?.mistakes ?? []), ...failed].filter(({ source, dialect = DIALECTS[0] }) => {
    const textIn = (workload: Workload): string =>
      sqlFor(sqlOfPart(workload, partNamed(source, workload) ?? 'setup'), dialect as Dialect);
    return textIn(tried) === textIn(now);
  });
}
