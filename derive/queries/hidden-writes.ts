// A SELECT may write, through a function or a WITH. Which tables gain rows by it is found by trying it.
import { nameIn } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Table } from '../catalog.ts';
import { stepOf, type Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import { asSent } from './shapes.ts';
import type { Query } from './statements.ts';
import type { Trials } from './trials.ts';

const OWN_FUNCTIONS =
  "SELECT proname FROM pg_proc WHERE provolatile = 'v' AND prolang NOT IN (12, 13) AND oid >= 16384";
const WRITTEN = `SELECT relnamespace::regnamespace::text, c.relname, sum(n_tup_ins)
  FROM pg_stat_xact_user_tables JOIN pg_class c ON c.oid = coalesce(pg_partition_root(relid), relid)
  WHERE n_tup_ins + n_tup_upd + n_tup_del > 0 GROUP BY 1, 2`;
const MOST_TRIED = 40;

async function tryAsLogged(query: Query, kind: Kind, trials: Trials): Promise<void> {
  const { shape } = stepOf(kind, query) ?? {};
  const sql = shape && asSent(shape.text, shape.first);
  const trial = sql && (await trials.once(`BEGIN;\n${sql};\n${WRITTEN};\nROLLBACK;\n`, [undefined], 'postgres'));
  if (!shape || typeof trial !== 'object') return;
  const { rows = [] } = trial.statements.find(({ text }) => text.includes('pg_stat_xact_user_tables')) ?? {};
  shape.isWrite ||= rows.length > 0;
  query.inserted = new Map(
    rows.flatMap(([schema = '', name, count]): [Table, number][] => {
      const table = kind.catalog.tables.find((it) => it.name === name && it.schema === schema.replaceAll('"', ''));
      return table && Number(count) > 0 ? [[table, Number(count)]] : [];
    }),
  );
}

/** Gives such statements their `inserted`. Only PostgreSQL has them. */
export async function findHiddenWrites(kinds: readonly Kind[], scratch: Scratch, trials: Trials): Promise<void> {
  if (scratch.dialect !== 'postgres') return;
  const functions = new Set((await scratch.ask(OWN_FUNCTIONS)).flat());
  const mayInsert = ({ verb, tree: { root } }: Query): boolean =>
    verb === 'select' &&
    (findAll('InsertStmt', root).length > 0 ||
      findAll('FuncCall', root).some(({ funcname }) => functions.has(nameIn(funcname))));
  const suspects = kinds
    .toSorted((a, b) => b.transaction.count - a.transaction.count)
    .flatMap((kind) => kind.queries.filter(mayInsert).map((query) => ({ kind, query })));
  for (const { query, kind } of suspects.slice(0, MOST_TRIED)) await tryAsLogged(query, kind, trials);
}
