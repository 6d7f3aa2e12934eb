// Each statement is run as written. If the server lacks something, a stand-in is tried, then the statement without the
// clause that needs it, and only then is the statement left out. Any other failure is the source's own, and is thrown.
import { loadModule } from 'libpg-query';
import { quoteName } from '../../../core/base/sql-quotes.ts';
import type { ResultSet, Rows, Runner } from '../../drivers/connection.ts';
import { QueryError } from '../../drivers/query.ts';
import type { Missing } from '../../messages.ts';
import type { Mender } from './mender.ts';
import { edited, ParsedStatement, type Piece } from './pieces.ts';
import { FILL_STAND_IN, remediesFor, SUSPEND_KEYS } from './remedies.ts';

type Outcome = ResultSet[] | QueryError;

/** Before version 15, this is how a server says that it lacks an extension. */
const NO_SUCH_FILE = '58P01';
/** The code and message of an error that says what this server lacks. A mistyped type or table is neither. */
const LACKS =
  /^(42883|0A000|58P01|3D000|3F000|42704 (?!type)|42P01 relation "[^"]+\.|42601 syntax error|(22023|42P17) (unrecognized|could not create locale|invalid value for parameter "default_))/;
/** What may fail in turn, once something is missing. */
const FOLLOWS = /^(42(P01|703|704|804|809|830|846|P17|P13)|2350[23]|P000|54000)/;
const CONTROLS_TRANSACTION = /^(begin|start|commit|end|rollback|abort|savepoint|release|set\s+transaction)\b/i;

/** Rows that can be read on to their end after a COPY has given up on them. */
function resumable(rows: AsyncIterable<string>): AsyncIterable<string> {
  const blocks = rows[Symbol.asyncIterator]();
  return { [Symbol.asyncIterator]: () => ({ next: () => blocks.next() }) };
}

class PostgresMender implements Mender {
  missing: Missing[] = [];
  private readonly runner: Runner;

  constructor(runner: Runner) {
    this.runner = runner;
  }

  get inTransaction(): boolean {
    return this.runner.inTransaction;
  }

  private get hasStandInTable(): boolean {
    return this.missing.some(({ kind, name }) => kind === 'Hosted object' && name === 'auth.users');
  }

  async finish(): Promise<void> {
    await this.runner.finish();
    await this.runner.run('RESET ROLE');
    if (this.hasStandInTable) await this.runner.run(FILL_STAND_IN);
  }

  async run(sql: string, rows?: Rows): Promise<ResultSet[]> {
    if (CONTROLS_TRANSACTION.test(sql)) return this.runner.run(sql);
    // A migration tool would have opened a transaction. Nobody else is here to be locked out.
    if (/^lock\b/i.test(sql) && !this.inTransaction) return [];
    const outcome = await (rows ? this.copy(sql, rows) : this.attempt(sql));
    if (outcome instanceof QueryError) await this.salvage(sql, outcome);
    if (this.hasStandInTable && /^(create|alter)\b.*\breferences\b/is.test(sql)) await this.execute(SUSPEND_KEYS);
    if (this.missing.length > 0 && /^drop\b/i.test(sql)) this.forget(ParsedStatement.of(sql)?.dropped ?? []);
    return outcome instanceof QueryError ? [] : outcome;
  }

  /** A failure leaves the source's own transaction as it was, and so does a probe. */
  private async execute(sql: string, isProbe = false, rows?: Rows): Promise<Outcome> {
    const { runner } = this;
    const [begin, keep, undo] = runner.inTransaction
      ? ['SAVEPOINT mending', 'RELEASE mending', 'ROLLBACK TO mending; RELEASE mending']
      : isProbe
        ? ['BEGIN', '', 'ROLLBACK']
        : [];
    if (begin) await runner.run(begin);
    const outcome = await runner.run(sql, rows).catch((error: unknown) => {
      if (error instanceof QueryError && (error.failure.kind !== 'fatal' || error.failure.code === NO_SUCH_FILE))
        return error;
      throw error;
    });
    const ending = isProbe || outcome instanceof QueryError ? undo : keep;
    if (ending) await runner.run(ending);
    return outcome;
  }

  private async copy(sql: string, given: Rows): Promise<Outcome> {
    const rows = Symbol.asyncIterator in given ? resumable(given) : given;
    const outcome = await this.execute(sql, false, rows);
    if (outcome instanceof QueryError && this.isExcused(outcome)) for await (const unread of rows) void unread;
    return outcome;
  }

  /** Runs it, with a stand-in for each thing that it misses and that has one. */
  private async attempt(given: string, isProbe = false): Promise<Outcome> {
    const tried = new Set([JSON.stringify({ instead: given })]);
    for (let sql = given; ;) {
      const outcome = await this.execute(sql, isProbe);
      if (!(outcome instanceof QueryError)) return outcome;
      const { code, message } = outcome.failure;
      const older = code === '42601' && ParsedStatement.of(sql)?.older;
      const remedy = [...remediesFor(message, sql, this.missing), ...(older ? [{ instead: older }] : [])].find(
        (each) => !tried.has(JSON.stringify(each)),
      );
      if (!remedy) return outcome;
      tried.add(JSON.stringify(remedy));
      if ('instead' in remedy) sql = remedy.instead;
      else if (await this.runAll(remedy.before)) this.lose(remedy.missing, outcome);
    }
  }

  private async runAll(statements: readonly string[]): Promise<boolean> {
    for (const sql of statements) if ((await this.attempt(sql)) instanceof QueryError) return false;
    return true;
  }

  private isExcused({ failure: { code, message } }: QueryError): boolean {
    return LACKS.test(`${code} ${message}`) || (this.missing.length > 0 && FOLLOWS.test(code));
  }

  private lose(piece: Piece | undefined, { failure: { code, message } }: QueryError): void {
    const reason = code === NO_SUCH_FILE ? 'it is not installed' : message;
    if (piece) this.missing.push({ ...piece, reason });
  }

  /** A later migration has dropped these, so the source lacks them too. */
  private forget(names: readonly string[]): void {
    this.missing = this.missing.filter(
      ({ kind, name }) => !/Index|View|Trigger|Function|Extension/.test(kind) || !names.includes(name.split(' ')[0]!),
    );
  }

  private async salvage(sql: string, error: QueryError): Promise<void> {
    const statement = this.isExcused(error) && ParsedStatement.of(sql);
    if (!statement) throw error;
    const { node, apart, piece } = statement;
    if (apart.length > 0) for (const each of apart) await this.run(each);
    else if ('CreatePolicyStmt' in node) {
      // No workload has row security, so its name is all that the report needs.
      const { policy_name: name, table } = node.CreatePolicyStmt;
      const on = [table!.schemaname, table!.relname].flatMap((each) => (each ? quoteName(each) : [])).join('.');
      await this.execute(`CREATE POLICY ${quoteName(name!)} ON ${on}`);
    } else {
      const lacksParents = piece?.kind === 'Foreign key' && error.failure.code === '23503';
      if (lacksParents && (await this.runAll([`${sql} NOT VALID`]))) return;
      if (!(await this.trim(sql, statement))) this.lose(piece, error);
    }
  }

  /** Runs it without the clauses that keep it from running. False if that is not enough. */
  private async trim(sql: string, { clauses }: ParsedStatement): Promise<boolean> {
    const left = new Set(clauses);
    const rest = (): string =>
      edited(
        sql,
        [...left].flatMap(({ cuts }) => cuts),
      );
    if (clauses.length === 0) return false;
    const bare = await this.attempt(rest(), true);
    if (bare instanceof QueryError && !this.isExcused(bare)) throw bare;
    if (bare instanceof QueryError) return false;
    for (const clause of clauses) {
      left.delete(clause);
      const outcome = await this.attempt(rest(), true);
      if (!(outcome instanceof QueryError)) continue;
      left.add(clause);
      this.lose(clause.piece, outcome);
    }
    return this.runAll([rest()]);
  }
}

export async function postgresMender(runner: Runner): Promise<Mender> {
  await loadModule();
  // A function that calls what is missing then fails alone, when it is called.
  await runner.run('SET check_function_bodies = off');
  return new PostgresMender(runner);
}
