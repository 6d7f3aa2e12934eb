import { canonical } from '../../core/script/canonical.ts';
import { loadRows } from '../../derive/data/index.ts';
import { sizeOf } from '../../derive/data/size.ts';
import { targetsOf } from '../../derive/derive.ts';
import { withSource } from '../../derive/sources/open.ts';
import { translate } from '../../derive/translation/translate.ts';
import { Tree } from '../../derive/translation/tree.ts';

const SILENT = { signal: new AbortController().signal, emit: () => {} };

/** Numbers to nine digits, since one database may compute in decimals. */
const cell = (value) => {
  const text = canonical(
    Buffer.isBuffer(value) ? value.toString('hex') : typeof value === 'bigint' ? String(value) : value,
  );
  return /^-?\d[\d.e+-]*$/.test(text) && !isNaN(+text) ? String(+(+text).toPrecision(9)) : text;
};

/** Loads `source` into both databases. `use` gets a function that says what a statement and its translation did. */
export function withBothDatabases(source, folder, use) {
  return withSource({ source, out: folder }, SILENT, async (opened) => {
    const { catalog } = opened.source;
    const [postgres, sqlite] = [opened.databases.postgres.client, opened.databases.sqlite];
    const targets = await targetsOf(opened, [], folder);
    const size = sizeOf({ data: 'copy' }, catalog.tables, false);
    await loadRows({ ...opened, size, sighted: [], constants: [], report() {} }, targets);
    const runners = {
      async postgres(text) {
        const { rows, fields } = await postgres.query({ text, rowMode: 'array' });
        return rows.map((row) =>
          row.map((value, at) => (fields[at].dataTypeID === 16 && value ? value === 't' : value)),
        );
      },
      sqlite(text) {
        const statement = sqlite.prepare(text);
        return statement.reader ? statement.raw().all() : (statement.run(), []);
      },
    };
    async function outcomeOf(dialect, { statements, main }, isOrdered) {
      const rowsOf = async (sql) => (await runners[dialect](sql)).map((row) => JSON.stringify(row.map(cell)));
      const [results, tables] = [[], []];
      await runners[dialect]('BEGIN');
      try {
        // A sequence is not rolled back, and SQLite numbers from the highest key.
        for (const { id } of dialect === 'postgres' ? catalog.tables.filter(({ primaryKey }) => primaryKey[0]) : [])
          await postgres.query(`SELECT setval(pg_get_serial_sequence('${id}', 'id'), max(id)) FROM ${id}`);
        for (const sql of statements) results.push(await rowsOf(sql.replace(/\$1\b/, 'NULL')));
        for (const { id } of /\b(into|set|delete)\b/i.test(statements.join()) ? catalog.tables : [])
          tables.push((await rowsOf(`SELECT * FROM ${id}`)).sort());
        return { rows: isOrdered ? results[main] : results[main].sort(), tables };
      } catch (error) {
        return { error: error.message };
      } finally {
        await runners[dialect]('ROLLBACK');
      }
    }
    return use(async (sql) => {
      const translation = translate(new Tree(sql, catalog));
      const isOrdered = /ORDER BY [^()]*$/.test(sql);
      return {
        translated: translation.statements.join('; '),
        own: await outcomeOf(catalog.dialect, { statements: [sql], main: 0 }, isOrdered),
        other: await outcomeOf(catalog.dialect === 'sqlite' ? 'postgres' : 'sqlite', translation, isOrdered),
      };
    });
  });
}
