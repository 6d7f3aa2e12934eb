import { stringify } from 'csv-stringify/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readEntries } from './index.ts';

const SEEDED = { seed: 17, numRuns: 30 };
const TIME = '2024-05-01 12:00:00.123 UTC';
const iso = (at) => new Date(1714564800000 + at).toISOString();
const text = (lines) => lines.map((line) => `${line}\n`).join('');

/** An entry's lines, as the server writes them. */
const linesOf = ({ session, message, detail }, prefix = (pid) => `${TIME} [${pid}] app@shop `) =>
  [`LOG:  ${message}`, ...(detail ? [`DETAIL:  ${detail}`] : [])].flatMap((part) =>
    `${prefix(session)}${part.replaceAll('\n', '\n\t')}`.split('\n'),
  );
const stderr = (prefix) => (entries) => text(entries.flatMap((entry) => linesOf(entry, prefix)));
const behind = (wrap) => (entries) => text(entries.flatMap((entry) => linesOf(entry)).flatMap(wrap));
/** Numbered, and with long lines cut in pieces. */
const syslog = (wrap, prefix) => (entries) =>
  text(
    entries.flatMap((entry, at) =>
      linesOf(entry, prefix)
        .flatMap((line) => line.match(/[^]{1,400}\t*/g))
        .map((piece, index) => wrap(entry.session, `[${at + 1}-${index + 1}] ${piece}`)),
    ),
  );
const cloudSql = (entries) =>
  entries
    .flatMap((entry) =>
      linesOf(entry, (pid) => `${TIME} [${pid}]: [3-1] db=shop,user=app `)
        .join('\n')
        .split(/\n(?!\t)/),
    )
    .map((textPayload, at) => ({ insertId: `s=${at}`, textPayload, timestamp: iso(at) }));
const fieldsOf = ({ session, detail }) => ({
  session_id: session,
  database_name: 'shop',
  error_severity: 'LOG',
  detail,
});
const supabase = (entries) =>
  entries.map((entry, at) => ({ event_message: entry.message, ...fieldsOf(entry), timestamp: 1714564800e6 + at }));
const jsonLines = (records) => text(records.map((record) => JSON.stringify(record)));
const jsonlog = (entries) =>
  jsonLines(entries.map((entry) => ({ timestamp: TIME, dbname: 'shop', ...fieldsOf(entry), message: entry.message })));

const LINE_FORMS = {
  Debian: stderr(),
  RDS: stderr((pid) => `2024-05-01 12:00:00 UTC:10.0.0.7(53412):app@shop:[${pid}]:`),
  pgBadger: stderr((pid) => `2024-05-01 12:00:00 UTC [${pid}]: [3-1] user=app,db=shop,client=::1 `),
  'docker compose': behind((line) => [`db-1  | ${line}`, 'web-1 | GET /orders 200']),
  'docker compose, in colour and with times': behind((line) => `\x1b[36mdb-1  | \x1b[0m${iso(0)} ${line}`),
  kubectl: behind((line) => `[pod/db-0/postgres] ${iso(0)} ${line}`),
  "a node's file": behind((line) => [`${iso(0)} stderr P ${line.slice(0, 9)}`, `${iso(0)} stderr F ${line.slice(9)}`]),
  journalctl: behind((line) => `May 01 12:00:00 db1 postgres[77]: ${line.replace(/^\t/, ' '.repeat(8))}`),
  'journalctl -o short-full': behind((line) => `Wed 2024-05-01 12:00:00 UTC db1 postgres[77]: ${line}`),
  'journalctl -o short-unix': behind((line) => `1714564800.000000 db1 postgres[77]: ${line}`),
  'docker compose behind journalctl': behind((line) => `May 01 12:00:00 db1 docker[9]: 2fa-db-1  | ${line}`),
  'docker service logs': behind((line) => `app_db.1.k3j4h5@node-1    | ${line}`),
  rsyslog: syslog((pid, piece) => `${iso(0)} db1 postgres[${pid}]: ${piece.replace(/\] \t/, '] #011')}`),
  Heroku: syslog(
    (pid, piece) => `${iso(0)} app[postgres.${pid}]: [DATABASE] ${piece}`,
    () => ' sql_error_code = 00000 database="shop" application_name="app@web 1" ',
  ),
  "Heroku's drain": syslog((pid, piece) => `290 <134>1 ${iso(0)} host app postgres.${pid} - [GREEN] ${piece}`),
  jsonlog,
  'jsonlog behind docker compose': (entries) => jsonlog(entries).replace(/^(?=.)/gm, 'db-1  | '),
  "Docker's file": behind((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr' })),
  'journalctl -o json': behind((line) => JSON.stringify({ MESSAGE: line, _PID: '77' })),
  'journalctl -o json, from syslog': syslog((pid, piece) => JSON.stringify({ MESSAGE: piece, SYSLOG_PID: pid })),
  'Cloud SQL, a record on each line': (entries) => jsonLines(cloudSql(entries)),
  CloudNativePG: (entries) =>
    jsonLines(
      entries.flatMap((entry) => [
        { logger: 'postgres', msg: 'record', record: { ...fieldsOf(entry), message: entry.message } },
        { logger: 'wal-archive', msg: 'Archived WAL file' },
      ]),
    ),
};
const FORMS = {
  ...LINE_FORMS,
  csvlog: (entries) =>
    entries
      .map(
        ({ session, message, detail }) =>
          `${TIME},"app","shop",7,${stringify([['::1', session, 1, 'idle', TIME, '3/1', 0, 'LOG', '00000', message, detail, '']])}`,
      )
      .join(''),
  'Cloud SQL as JSON, newest first': (entries) => JSON.stringify(cloudSql(entries).reverse(), null, 2),
  'Cloud SQL as CSV, newest first': (entries) => stringify(cloudSql(entries).reverse(), { header: true }),
  'Supabase as CSV, newest first': (entries) => stringify(supabase(entries).reverse(), { header: true }),
  'Supabase as JSON, with its metadata': (entries) =>
    JSON.stringify(
      supabase(entries).map(({ event_message, timestamp, ...parsed }) => ({
        event_message,
        timestamp,
        metadata: [{ parsed: [parsed] }],
      })),
    ),
};

async function read(log, size = Infinity) {
  async function* chunks() {
    for (let at = 0; at < log.length; at += size) yield log.slice(at, at + size);
  }
  const [entries, lines] = [[], { read: 0, blank: 0, foreign: 0, unplaced: 0 }];
  await readEntries(chunks(), {
    take: (entry, count) => (entries.push(entry), (lines.read += count)),
    pass: (why) => lines[why]++,
  });
  return { entries, lines, total: Object.values(lines).reduce((a, b) => a + b) };
}

const awkward = fc.string({
  unit: fc.constantFrom(...`'"\\\n\t;,$1?-/* é€{}|`, '--', 'LOG:  ', "$2 = '", 'x'.repeat(200)),
  maxLength: 20,
});
const entries = fc.array(
  fc.record({
    session: fc.integer({ min: 1, max: 99999 }).map(String),
    message: awkward.map((sql) => `statement: ${sql};`),
    detail: fc.oneof(
      fc.constant(''),
      awkward.map((value) => `$1 = '${value}'`),
    ),
  }),
  { minLength: 1, maxLength: 6 },
);
const plain = ({ session, message, detail }) => ({ session: session.split(' ').at(-1), message, detail });

test.each(Object.keys(FORMS))('%s gives back each statement whole, wherever its chunks end', (form) =>
  fc.assert(
    fc.asyncProperty(entries, fc.integer({ min: 50, max: 300 }), async (logged, size) => {
      // Past what is read to tell the form, so that chunks do end inside entries.
      const long = { session: '1', message: `${'x'.repeat(66_000)};`, detail: '' };
      const all = [long, ...logged, long];
      const log = FORMS[form](all);
      const { entries, lines, total } = await read(log, size);
      expect(entries.map(plain)).toEqual(all);
      expect(entries.filter(({ mayBeCut, database }) => mayBeCut || database !== 'shop')).toEqual([]);
      expect(lines.unplaced).toBe(0);
      if (form in LINE_FORMS) expect(total).toBe(log.split('\n').length - 1);
    }),
    SEEDED,
  ),
);

const updates = fc.array(fc.nat(3), { minLength: 1, maxLength: 5 }).map((counts) =>
  counts.map((count, at) => ({
    session: String(at + 1),
    message: `statement: UPDATE t SET a = ${at}${'\nAND b'.repeat(count)}`,
    detail: '',
  })),
);
const insert = (lines, at, line) => lines.toSpliced(at % (lines.length + 1), 0, line);
const DAMAGES = {
  'a line of another program': [FORMS.Debian, (lines, at) => insert(lines, at, 'cp: cannot stat x')],
  'a blank line': [FORMS.Debian, (lines, at) => insert(lines, at, '')],
  'a prefix that is not known': [FORMS.Debian, (lines) => lines.map((line) => `db-0 postgres ${line}`)],
  'tabs that were stripped': [FORMS.Debian, (lines) => lines.map((line) => line.trim())],
  'a record that is damaged': [FORMS["Docker's file"], (lines, at) => insert(lines, at, '{"log":"\\tAND')],
  'a line that comes late': [
    FORMS.Heroku,
    (lines, at, to) => insert(lines.toSpliced(at % lines.length, 1), to, lines[at % lines.length]),
  ],
};

test.each(Object.keys(DAMAGES))('after %s, a statement is whole or marked, and every line is counted', (damage) =>
  fc.assert(
    fc.asyncProperty(updates, fc.nat(), fc.nat(), async (logged, at, to) => {
      const [form, spoil] = DAMAGES[damage];
      const lines = spoil(form(logged).split('\n').slice(0, -1), at, to);
      const { entries, total } = await read(text(lines));
      expect([entries.length, total]).toEqual([logged.length, lines.length]);
      for (const { message } of entries.filter(({ mayBeCut }) => !mayBeCut))
        expect(logged.map((each) => each.message)).toContain(message.replaceAll('\n\n', '\n'));
    }),
    { ...SEEDED, numRuns: 300 },
  ),
);

test.each(Object.keys(FORMS))('%s, cut at any byte of a line, gives no statement that lacks its end', async (form) => {
  const messages = ['statement: SELECT 1;', 'statement: DELETE FROM t WHERE id = 1'];
  const log = FORMS[form](messages.map((message) => ({ session: '7', message, detail: '' })));
  for (let length = 1; length < log.length; length++)
    for (const { message, mayBeCut } of (await read(log.slice(0, length))).entries)
      if (!mayBeCut) expect(messages, log.slice(0, length)).toContain(message);
});
