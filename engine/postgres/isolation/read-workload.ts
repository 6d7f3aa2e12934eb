import { InputError, type Place } from '../../../core/base/errors.ts';
import type { Workload } from '../../../core/plan/workload.ts';
import { compile } from '../../../core/script/program.ts';
import type { Source } from '../../../core/script/script-error.ts';
import { withSetupFile } from '../../../core/script/setup-files.ts';
import { scriptSources, setupSource, sqlFor } from '../../../core/script/sources.ts';
import { renderSql } from '../../../core/script/statement.ts';
import { SET } from '../../../core/script/steps.ts';
import { SqlReader, type Reading } from './sql-reader.ts';

/** Stands for a value that is known only as the script runs, so that a name made from one can be recognised. */
export const UNKNOWN_VALUE = 707070707;
/** A dump's rows call nothing, and are most of its text, so the first for each table speaks for the rest. */
const ONLY_ROWS = /^(insert\s+into\s+[^()]+(?:\([^()]*\)[\w\s]*)?\bvalues)\s*\((?:[^()]|\)\s*,\s*\(){0,50000}\)$/i;

export type ReadStatement = Place & Reading;

export interface ReadWorkload {
  reader: SqlReader;
  setup: ReadStatement[];
  /** With the check. */
  scripts: ReadStatement[];
  /** Throws at the first of `statements` that `objection` gives a reason against. */
  refuse(statements: readonly ReadStatement[], objection: (reading: Reading) => string | undefined | false): void;
}

export const hasUnreadSql = ({ setup, scripts }: ReadWorkload): boolean =>
  [...setup, ...scripts].some(({ opaqueCode, syntaxError }) => opaqueCode.length > 0 || syntaxError);

/** Every statement of a workload, on every branch, through PostgreSQL's own parser. */
export async function readWorkload(
  workload: Workload,
  variables: Record<string, string>,
  definitions: readonly string[] = [],
): Promise<ReadWorkload> {
  const reader = await SqlReader.create();
  for (const sql of definitions) reader.read(sql);
  const readAll = (sources: Source[], isSetup: boolean): ReadStatement[] => {
    const program = compile(sources, { dialect: 'postgres', variables, isSetup, splitsJoins: true });
    const assigned = new Set(program.scripts.flat().flatMap(({ kind, slot }) => (kind === SET ? slot : [])));
    const heads = new Set<string>();
    return [...program.statements, ...program.draws.map(({ query }) => query)].flatMap((statement) => {
      const { source, line, slots, text } = statement;
      const head = isSetup && slots.length === 0 && ONLY_ROWS.exec(text.replace(/'[^']*'/g, ''))?.[1];
      if (head && heads.has(head)) return [];
      if (head) heads.add(head);
      const given = slots.map((slot) => (assigned.has(slot) ? undefined : variables[program.slots.names[slot]!]));
      const raw = { ...statement, pastings: statement.pastings.map((each) => (each === 'literal' ? 'raw' : each)) };
      const readWith = (unknown: string, known = given): Reading =>
        reader.read(
          renderSql(
            raw,
            known.map((value) => value ?? unknown),
          ),
        );
      let reading = readWith(String(UNKNOWN_VALUE));
      if (reading.syntaxError) reading = readWith(`x${UNKNOWN_VALUE}`);
      // A bound value need not be valid SQL.
      if (reading.syntaxError && !statement.pasted && !isSetup) reading = reader.read(statement.sql);
      return { source, line, ...reading };
    });
  };
  const setupText = setupSource(workload, 'postgres');
  const check = { name: `The check of ${workload.name}`, text: sqlFor(workload.check ?? '', 'postgres') };
  let setup: ReadStatement[];
  try {
    setup = readAll([setupText], true);
  } catch (error) {
    throw withSetupFile(error, setupText);
  }
  return {
    reader,
    setup,
    scripts: readAll([...scriptSources(workload, 'postgres'), check], false),
    refuse(statements, objection) {
      for (const { source, line, ...reading } of statements) {
        const reason = objection(reading);
        if (reason) throw withSetupFile(new InputError({ source, line, reason }, 'workloads'), setupText);
      }
    },
  };
}
