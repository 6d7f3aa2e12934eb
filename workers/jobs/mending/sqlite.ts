import type Sqlite from 'better-sqlite3';
import { withBuiltInCollations } from '../../../core/script/collations.ts';
import type { Connection, ResultSet, Rows, Runner } from '../../drivers/connection.ts';
import { QueryError } from '../../drivers/query.ts';
import type { SqliteConnection } from '../../drivers/sqlite/connection.ts';
import type { Missing } from '../../messages.ts';
import { nameIn, tokensIn, type Mender } from './mender.ts';

const NO_FUNCTION = /^(?:no such|unknown) function: ([^\s(]+)/;

export function sqliteMender(runner: Runner, connection: Connection): Mender {
  const database: Sqlite.Database = (connection as SqliteConnection).database;
  const missing: Missing[] = [];
  const isListed = (kind: Missing['kind'], name: string): boolean =>
    missing.some((each) => each.kind === kind && each.name === name);

  async function run(sql: string, rows?: Rows): Promise<ResultSet[]> {
    try {
      return await runner.run(sql, rows);
    } catch (error) {
      if (rows || !(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
      const { message: reason } = error;
      const tokens = tokensIn(sql, 'sqlite');
      const name = NO_FUNCTION.exec(reason)?.[1];
      if (name && !isListed('Function', name)) {
        missing.push({ kind: 'Function', name, reason });
        // Only so that the schema loads. Whatever calls it is listed when the workload's own schema is made.
        database.function(name, { deterministic: true, varargs: true }, (first: unknown = null) => first);
        database.pragma('ignore_check_constraints = ON');
        return run(sql);
      }
      const { sql: plain, replaced } = withBuiltInCollations(tokens);
      if (reason.startsWith('no such collation') && replaced.length > 0) {
        missing.push(...replaced.map((name): Missing => ({ kind: 'Collation', name, reason })));
        return run(plain);
      }
      const words = tokens.filter(({ kind }) => kind !== 'space');
      const table = words[words.findIndex(({ text }) => /^using$/i.test(text)) - 1];
      const absent = /^no such table: (?:main\.)?(.+)/.exec(reason)?.[1];
      if (table && /^no such (module|tokenizer)/.test(reason))
        missing.push({ kind: 'Virtual table', name: nameIn(table), reason });
      else if (absent && isListed('Virtual table', absent))
        missing.push({ kind: 'Statement', name: `${words[0]!.text.toUpperCase()} that uses ${absent}`, reason });
      else throw error;
      return [];
    }
  }
  return {
    missing,
    run,
    finish: () => runner.finish(),
    get inTransaction() {
      return runner.inTransaction;
    },
  };
}
