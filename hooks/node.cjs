// Loaded into an application through NODE_OPTIONS, to tell Kilohertz what it asks of better-sqlite3 and node:sqlite.
// It runs on the application's Node, however old. A fault here ends the recording, and never reaches the application.
'use strict';
const fs = require('fs');
const { join, resolve } = require('path');
const { performance } = require('perf_hooks');
const { threadId } = require('worker_threads');

const SPOOL = process.env.KILOHERTZ_SPOOL;
const TELLS_STARTS = process.env.KILOHERTZ_SPOOL_STARTS === '1';
const PRAGMAS = [
  'journal_mode',
  'synchronous',
  'busy_timeout',
  'foreign_keys',
  'cache_size',
  'mmap_size',
  'temp_store',
  'wal_autocheckpoint',
];
const [ROWS_IN_TRANSACTION, LONGEST_CELL, LONGEST_VALUE] = [20, 100, 2 ** 20];
const [FLUSH_MS, FLUSH_CHARACTERS, MOST_SPOOLED_BYTES] = [20, 2 ** 16, 2 ** 25];
const ORIGIN_MS = performance.timeOrigin;
const json = JSON.stringify;
// Taken now, since a test of the application's may fake them.
const { setTimeout } = globalThis;
const { openSync, writeSync, fstatSync, closeSync } = fs;
const now = performance.now.bind(performance);

let isOn = true;
let waiting = '';
let flushedMs = -Infinity;
let connectionCount = 0;
const connections = new WeakMap();
const statements = new WeakMap();

function stop(error) {
  isOn = false;
  waiting = '';
  // The recorder removes its folder as it ends.
  if (error.code === 'ENOENT') return;
  try {
    closeSync(openSync(join(SPOOL, `${error.code || error.name}.stopped`), 'w'));
  } catch {
    console.error(`Kilohertz has stopped recording this process: ${error.message}`);
  }
}

function flush() {
  if (!waiting) return;
  flushedMs = now();
  const bytes = Buffer.from(waiting);
  waiting = '';
  try {
    const file = openSync(join(SPOOL, `${process.pid}-${threadId}.lines`), 'a', 0o600);
    try {
      if (fstatSync(file).size > MOST_SPOOLED_BYTES) stop({ code: 'EBEHIND' });
      else if (writeSync(file, bytes) < bytes.length) stop({ code: 'ENOSPC' });
    } finally {
      closeSync(file);
    }
  } catch (error) {
    stop(error);
  }
}

let flushAt = FLUSH_CHARACTERS;
function tell(line) {
  if (!waiting) setTimeout(flush, FLUSH_MS).unref();
  waiting += `${line}\n`;
  // A program that never yields would starve the timer, and a worker may be ended with no warning.
  if (TELLS_STARTS || threadId > 0 || waiting.length > flushAt || now() - flushedMs > FLUSH_MS) flush();
}

function valueJson(value, longest) {
  if (typeof value === 'number') return Number.isFinite(value) ? `${value}` : 'null';
  if (typeof value === 'string') return value.length > longest ? 'null' : json(value);
  if (typeof value === 'bigint' || typeof value === 'boolean') return `${value}`;
  if (!ArrayBuffer.isView(value) || value.byteLength > longest) return 'null';
  return `{"hex":"${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('hex')}"}`;
}

function listJson(values, longest) {
  let text = '';
  for (let at = 0; at < values.length; at++) text += (at ? ',' : '') + valueJson(values[at], longest);
  return `[${text}]`;
}

const isRecord = (value) => typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);
const isTooLong = (value) => Boolean(value) && value.length > LONGEST_VALUE;

/** Both drivers take names in an object, and the rest in order. Given both, the rest are named 1, 2 and so on.
 * A name that the SQL lacks was never sent. */
function valuesJson(given, sql) {
  if (given.length === 0) return '';
  const all = given.some(Array.isArray) ? given.flat() : given;
  const named = all.find(isRecord);
  if (!named) return all.some(isTooLong) ? ',"cut":true' : `,"values":${listJson(all, LONGEST_VALUE)}`;
  const pairs = Object.entries({ ...[undefined, ...all.filter((each) => each !== named)], ...named }).filter(
    ([name]) =>
      /^\d+$/.test(name) ? name !== '0' : sql.split(/[:@$]([\p{L}\d_]+)/u).includes(name.replace(/^[:@$]/, '')),
  );
  if (pairs.some(([, value]) => isTooLong(value))) return ',"cut":true';
  return `,"values":{${pairs.map(([name, value]) => `${json(name)}:${valueJson(value, LONGEST_VALUE)}`)}}`;
}

function resultJson(prepared, rows, count) {
  if (count === 0) return ',"rows":0';
  const [first] = rows;
  const isNamed = isRecord(first) && !Array.isArray(first);
  if (!prepared.columns)
    prepared.columns = json(isNamed ? Object.keys(first) : prepared.connection.driver.columnsOf(prepared));
  const most = Math.min(rows.length, prepared.connection.isInTransaction() ? ROWS_IN_TRANSACTION : 1);
  let text = '';
  for (let at = 0; at < most; at++)
    text += (at ? ',' : '') + listJson(isRecord(rows[at]) ? Object.values(rows[at]) : [rows[at]], LONGEST_CELL);
  return `,"rows":${count},"columns":${prepared.columns},"result":[${text}]`;
}

function errorJson({ code, errcode, message }) {
  const locks = { 5: 'SQLITE_BUSY', 6: 'SQLITE_LOCKED' };
  return `,"error":${json({ code: errcode ? locks[errcode & 255] || `${errcode}` : code, message })}`;
}

function connectionOf(database, driver) {
  let connection = connections.get(database);
  if (connection) return connection;
  const id = `${process.pid}.${threadId}.${++connectionCount}`;
  const isInTransaction = () => driver.isInTransaction(database);
  connections.set(database, (connection = { id, database, driver, isInTransaction, hasSettings: false }));
  const file = driver.fileOf(database);
  const opened = { type: 'open', connection: id, at: Date.now(), process: process.pid, thread: threadId };
  tell(json({ ...opened, driver: driver.name, database: file && resolve(file) }));
  return connection;
}

/** Asked once the schema has been read, when a pragma takes no lock, and the application has set its own. */
function tellSettings(connection) {
  connection.hasSettings = true;
  const settings = {};
  try {
    for (const name of PRAGMAS)
      settings[name] = `${Object.values(connection.driver.ask(connection.database, `PRAGMA ${name}`) || [0])[0]}`;
  } catch {
    // The application's authorizer forbids them.
  }
  tell(json({ type: 'settings', connection: connection.id, settings }));
}

function guarded(work) {
  try {
    return isOn ? work() : undefined;
  } catch (error) {
    stop(error);
  }
}

const preparedOf = (connection, sql, unchargedMs) => ({
  connection,
  sql,
  unchargedMs,
  protocol: 'extended',
  head: '',
  columns: '',
  bound: [],
});

function tellStart({ connection, sql }) {
  if (TELLS_STARTS) guarded(() => tell(json({ type: 'start', connection: connection.id, sql, at: ORIGIN_MS + now() })));
}

function tellEnd(prepared, values, startMs, ms, outcome) {
  const { connection, sql, protocol, unchargedMs } = prepared;
  if (!prepared.head) prepared.head = `{"type":"statement","connection":"${connection.id}","sql":${json(sql)}`;
  // Whole microseconds, since a fraction takes longer to print than the rest of the line.
  const times = `"at":${Math.round((ORIGIN_MS + startMs - unchargedMs) * 1000)}e-3,"ms":${Math.round((ms + unchargedMs) * 1000)}e-3`;
  tell(
    `${prepared.head},${times},"protocol":"${protocol}"${valuesJson(values.length ? values : prepared.bound, sql)}${outcome}}`,
  );
  prepared.protocol = 'prepared';
  prepared.unchargedMs = 0;
  if (!connection.hasSettings && outcome.startsWith(',"rows"') && /\b(from|into|update)\b/i.test(sql))
    tellSettings(connection);
}

function timed(prepared, values, call, outcomeOf) {
  tellStart(prepared);
  const startMs = now();
  let answer;
  try {
    answer = call();
  } catch (error) {
    // Other errors are the driver's own, from before SQLite was asked.
    if (/SQLITE/.test(error && error.code))
      guarded(() => tellEnd(prepared, values, startMs, now() - startMs, errorJson(error)));
    throw error;
  }
  const ms = now() - startMs;
  guarded(() => tellEnd(prepared, values, startMs, ms, outcomeOf(prepared, answer)));
  return answer;
}

const OUTCOMES = {
  get: (prepared, row) => resultJson(prepared, [row], row === undefined ? 0 : 1),
  all: (prepared, rows) => resultJson(prepared, rows, rows.length),
  run(prepared, { changes, lastInsertRowid }) {
    if (/^\s*(insert|replace)\b/i.test(prepared.sql) && changes > 0)
      return `,"rows":${changes},"rowid":${lastInsertRowid}`;
    return /^\s*(insert|replace|update|delete|with)\b/i.test(prepared.sql) ? `,"rows":${changes}` : '';
  },
};

/** Counts the rows, and only the time that is spent in getting them. */
function watched(iterator, prepared, values) {
  tellStart(prepared);
  const [rows, startMs] = [[], now()];
  let [count, ms, isTold] = [0, 0, false];
  const end = (outcome) => {
    if (!isTold) guarded(() => tellEnd(prepared, values, startMs, ms, outcome()));
    isTold = true;
  };
  const stepper = (name) => () => {
    const stepMs = now();
    let step;
    try {
      step = iterator[name]();
    } catch (error) {
      end(() => errorJson(error));
      throw error;
    }
    ms += now() - stepMs;
    if (step.done) end(() => resultJson(prepared, rows, count));
    else if (count++ < ROWS_IN_TRANSACTION) rows.push(step.value);
    return step;
  };
  // A stand-in, because better-sqlite3 freezes its own.
  const standIn = { next: stepper('next'), return: stepper('return'), [Symbol.iterator]: () => standIn };
  return Object.setPrototypeOf(standIn, iterator);
}

function wrap({ prototype }, name, wrapper) {
  const original = prototype[name];
  if (!original) return;
  prototype[name] = {
    [name](...given) {
      return isOn ? wrapper(this, given, () => original.apply(this, given)) : original.apply(this, given);
    },
  }[name];
}

function hook(Database, Statement, driver) {
  const [{ prepare }, { get, columns }] = [Database.prototype, Statement.prototype];
  driver.ask = (database, sql) => get.call(prepare.call(database, sql, ...driver.prepareFlags));
  driver.columnsOf = ({ statement }) => (columns && statement ? columns.call(statement).map(({ name }) => name) : []);
  const preparing = (database, sql) =>
    typeof sql === 'string' ? guarded(() => preparedOf(connectionOf(database, driver), sql, 0)) : undefined;

  wrap(Database, 'prepare', (database, [sql], call) => {
    const startMs = now();
    let statement;
    try {
      statement = call();
    } catch (error) {
      const failed = /SQLITE/.test(error.code) && preparing(database, sql);
      if (failed) guarded(() => tellEnd(failed, [], startMs, now() - startMs, errorJson(error)));
      throw error;
    }
    const ms = now() - startMs;
    const prepared = preparing(database, sql);
    if (prepared) statements.set(statement, Object.assign(prepared, { statement, unchargedMs: ms }));
    return statement;
  });
  wrap(Database, 'exec', (database, [sql], call) => {
    const prepared = preparing(database, sql);
    return prepared ? timed({ ...prepared, protocol: 'simple' }, [], call, () => '') : call();
  });
  wrap(Database, 'close', (database, _, call) => {
    const [answer, connection] = [call(), connections.get(database)];
    if (connection) guarded(() => tell(json({ type: 'close', connection: connection.id, at: Date.now() })));
    connections.delete(database);
    return answer;
  });
  wrap(Statement, 'bind', (statement, values, call) => {
    const answer = call();
    if (statements.has(statement)) statements.get(statement).bound = values;
    return answer;
  });
  for (const name of Object.keys(OUTCOMES)) {
    wrap(Statement, name, (statement, values, call) => {
      const prepared = statements.get(statement);
      return prepared ? timed(prepared, values, call, OUTCOMES[name]) : call();
    });
  }
  wrap(Statement, 'iterate', (statement, values, call) =>
    statements.has(statement) ? watched(call(), statements.get(statement), values) : call(),
  );
}

const BETTER_SQLITE3 = {
  name: 'better-sqlite3',
  prepareFlags: [{}, false, false],
  fileOf: ({ memory, name }) => (memory ? '' : name),
  isInTransaction: ({ inTransaction }) => inTransaction,
};

const NODE_SQLITE = {
  name: 'node:sqlite',
  prepareFlags: [],
  fileOf: (database) => (database.location ? database.location() || '' : undefined),
  isInTransaction: ({ isTransaction }) => isTransaction !== false,
};

/** Its tagged templates keep statements of their own, which never pass through `prepare`. */
function hookTagStores(Database) {
  wrap(Database, 'createTagStore', (database, _, call) => {
    const [store, known] = [call(), new WeakMap()];
    const preparedFor = (parts) => {
      if (!known.has(parts)) known.set(parts, preparedOf(connectionOf(database, NODE_SQLITE), parts.join('?'), 0));
      return known.get(parts);
    };
    for (const name of [...Object.keys(OUTCOMES), 'iterate']) {
      const original = store[name];
      store[name] = (parts, ...values) => {
        const run = () => original.call(store, parts, ...values);
        const prepared = Array.isArray(parts) && guarded(() => preparedFor(parts));
        if (!prepared) return run();
        return name === 'iterate' ? watched(run(), prepared, values) : timed(prepared, values, run, OUTCOMES[name]);
      };
    }
    return store;
  });
}

function hookNodeSqlite() {
  const { emitWarning } = process;
  // Some versions warn that it is experimental, which a program that does not use it should not be told.
  process.emitWarning = () => {};
  try {
    const { DatabaseSync, StatementSync } = require('node:sqlite');
    hook(DatabaseSync, StatementSync, NODE_SQLITE);
    hookTagStores(DatabaseSync);
  } catch {
    // This Node has none.
  } finally {
    process.emitWarning = emitWarning;
  }
}

if (SPOOL) {
  // At the addon, so that it is found however the package was imported, renamed or bundled.
  const { dlopen } = process;
  process.dlopen = function (module, ...rest) {
    const answer = dlopen.call(this, module, ...rest);
    const { Database, Statement, StatementIterator } = module.exports || {};
    if (Database && Statement && StatementIterator) guarded(() => hook(Database, Statement, BETTER_SQLITE3));
    return answer;
  };
  hookNodeSqlite();
  process.on('exit', () => {
    flushAt = 0;
    flush();
  });
}
