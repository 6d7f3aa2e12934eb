import Sqlite from 'better-sqlite3';

const PARTS = ['schema', 'data', 'indexes'];

/** The folder's two halves, loaded by psql and by SQLite itself. */
export function load(box, server, folder) {
  server.tool('createdb', folder);
  const files = PARTS.flatMap((part) => ['-f', `${folder}/${part}.postgres.sql`]);
  server.tool('psql', '-d', folder, '-v', 'ON_ERROR_STOP=1', ...files);
  const sqlite = new Sqlite(':memory:');
  for (const part of PARTS) sqlite.exec(box.read(`${folder}/${part}.sqlite.sql`));
  return {
    sqlite,
    onPostgres: (sql) => server.tool('psql', '-d', folder, '-Atc', sql).trim(),
    onSqlite: (sql) =>
      sqlite
        .prepare(sql)
        .safeIntegers()
        .raw()
        .all()
        .map((row) => row.join('|'))
        .join('\n'),
  };
}
