import pg from 'pg';
import { codeOf } from '../../../core/base/errors.ts';
import type { Statement } from '../../../core/script/statement.ts';
import type { Value } from '../../../core/script/value.ts';
import { fatal, type Connecting } from '../connection.ts';
import { PostgresConnection, postgresFailure, toParameter, valueParser } from './connection.ts';
import type { Shape } from './shapes.ts';

const parsersFor = ({ keepsRows }: Statement): pg.CustomTypesConfig =>
  ({ getTypeParser: keepsRows ? valueParser : pg.types.getTypeParser }) as pg.CustomTypesConfig;

/** What ordinary application code does: `await client.query()`, with rows as objects. */
export class StockConnection extends PostgresConnection {
  /** pg reports an error before the server says what became of the transaction, so a statement ends on both. */
  private awaiting = 0;
  /** By shape. pg reads `types` both as the parameters' types and as the columns' parsers. */
  private readonly types: pg.CustomTypesConfig[] = [];

  constructor(client: pg.Client, connecting: Connecting) {
    super(client, connecting);
    client.connection.on('readyForQuery', ({ status }: { status: string }) => {
      this.inTransaction = status !== 'I';
      this.arrived();
    });
  }

  /** pg prepares a named statement on its first use, which falls in the warm-up. */
  prepare(): boolean {
    return true;
  }

  protected sendBound(statement: Statement, shape: Shape, values: readonly Value[]): void {
    this.send(statement, {
      text: shape.sql,
      name: (this.prepares && shape.name) || undefined,
      values: shape.oids.map((_, index) => toParameter(values[index]!)),
      types: (this.types[shape.id] ??= Object.assign([...shape.oids], parsersFor(statement))),
    });
  }

  protected sendText(statement: Statement, text: string): void {
    this.send(statement, { text, types: parsersFor(statement) });
  }

  private send(statement: Statement, config: pg.QueryConfig): void {
    const caller = this.caller!;
    this.awaiting = 2;
    this.client.query(statement.keepsRows ? ({ ...config, rowMode: 'array' } as pg.QueryConfig) : config).then(
      (result) => {
        for (const { rowCount } of [result].flat()) {
          statement.rowsMet += rowCount ?? 0;
          if (rowCount === 0) statement.emptyCalls++;
          else if (rowCount !== null) statement.callsWithRows++;
        }
        if (statement.keepsRows) {
          caller.results = [result].flat().map(({ fields, rows }) => ({
            columns: fields.map(({ name }) => name),
            rows: rows as unknown as Value[][],
          }));
        }
        this.arrived();
      },
      (error: Error) => {
        const code = codeOf(error) ?? '';
        caller.statementFailure ??=
          /^[\dA-Z]{5}$/.test(code) && code !== 'EPIPE'
            ? postgresFailure(code, error.message)
            : fatal(`The connection to PostgreSQL was lost (${error.message}).`);
        this.arrived();
      },
    );
  }

  private arrived(): void {
    if (--this.awaiting === 0) this.finish();
  }
}
