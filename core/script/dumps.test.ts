import { expect, test } from 'vitest';
import { piecesOf } from './dump-pieces.ts';
import { compile } from './program.ts';
import { Random } from './random.ts';

const statementsOf = (text: string, dialect = 'postgres') =>
  compile([{ name: 'dump', text }], { dialect, variables: {}, isSetup: true }).statements.map((each) => each.text);

/** Each statement's line and text, with a COPY's rows, from blocks that end where `endsBlock` says. */
async function split(text: string, endsBlock = () => true, dialect = 'postgres') {
  async function* blocks() {
    let block = '';
    for (const line of text.split(/(?<=\n)/)) {
      block += line;
      if (!endsBlock()) continue;
      yield await Promise.resolve(block);
      block = '';
    }
    yield block;
  }
  const found = [];
  for await (const piece of piecesOf(blocks(), 'dump', dialect)) {
    if (piece.kind === 'inserts')
      found.push(...piece.tails.map((tail, at) => [piece.lines[at], 'rows', piece.head + tail]));
    else found.push([piece.line, piece.text, ...(piece.rows ? [(await Array.fromAsync(piece.rows)).join('')] : [])]);
  }
  return found.filter(([, text]) => text.trim());
}

const AWKWARD = String.raw`CREATE FUNCTION f() RETURNS int AS $$
INSERT INTO t VALUES (1);
$$;
INSERT INTO t VALUES (1, 'it''s;
\.
');
INSERT INTO t VALUES (2, E'\';'), (3, '('::text);
INSERT INTO t VALUES (f());
INSERT INTO t VALUES (:n);
COPY t FROM stdin;
1	it's; \\.
\\.
\.
COPY u FROM stdin;
\.
\if :n
SELECT 1 AS n \gset
\endif
SELECT 2
`;

test('a dump falls into the same pieces, wherever its blocks end', async () => {
  const whole = await split(AWKWARD, () => false);
  expect(whole).toEqual([
    [1, 'CREATE FUNCTION f() RETURNS int AS $$\nINSERT INTO t VALUES (1);\n$$;'],
    [4, 'rows', "INSERT INTO t VALUES (1, 'it''s;\n\\.\n');"],
    [7, 'rows', "INSERT INTO t VALUES (2, E'\\';'), (3, '('::text);"],
    [8, 'INSERT INTO t VALUES (f());'],
    [9, 'INSERT INTO t VALUES (:n);'],
    [10, 'COPY t FROM stdin;\n\\.\n', "1\tit's; \\\\.\n\\\\.\n"],
    [14, 'COPY u FROM stdin;\n\\.\n', ''],
    [16, '\\if :n\nSELECT 1 AS n \\gset\n\\endif'],
    [18, '\nSELECT 2\n'],
  ]);
  const random = new Random(1);
  for (let round = 0; round < 200; round++) expect(await split(AWKWARD, () => random.fraction() < 0.6)).toEqual(whole);
});

test('rows that are cut short are refused', async () => {
  const text = 'SELECT 1;\nCOPY t FROM stdin;\n1\n';
  await expect(split(text)).rejects.toThrow(/line 2: .*cut short/);
  expect(() => statementsOf(text)).toThrow(/line 2.*cut short/);
});

test("what a dump says of its old database is left out, and the user's own SQL is not", () => {
  const body = 'SET a = 1;\nALTER TABLE t DROP CONSTRAINT c;\nDROP TABLE t;\nCREATE TABLE t ();\nDROP TABLE t;\n';
  expect(statementsOf(`--\n-- PostgreSQL database dump\n${body}`)).toEqual([
    'SET a = 1',
    'CREATE TABLE t ()',
    'DROP TABLE t',
  ]);
  expect(statementsOf(body)).toHaveLength(5);
  const creating = "DROP DATABASE d;\nCREATE DATABASE d;\nALTER DATABASE d SET jit TO 'off';\n";
  expect(statementsOf(`${creating}\\c d\n`)).toEqual(["SET jit TO 'off'"]);
  expect(statementsOf(creating)).toHaveLength(3);
});

test.each([
  '\\! touch x',
  '\\o | cat',
  '\\g x',
  '\\w x',
  '\\copy t to x',
  "\\copy t from program 'x'",
  '\\lo_export 1 x',
  '\\setenv a b',
  '.shell ls',
  '.once x',
])('%s is refused', (command) =>
  expect(() => statementsOf(`SELECT 1;\n${command}\n`)).toThrow(/line 2.*is refused: Kilohertz never runs/),
);

test('commands that steer the display are skipped, and no file is loaded that the plan does not list', () => {
  expect(statementsOf('\\set ON_ERROR_STOP on\n\\timing\n\\echo `x`\n\\o out.txt\nSELECT 1 \\g\n\\dt+\n')).toEqual([
    'SELECT 1',
  ]);
  expect(statementsOf('.headers on\nSELECT 1;', 'sqlite')).toEqual(['SELECT 1']);
  expect(() => statementsOf('SELECT 1; \\load "x"')).toThrow(/on a line of its own/);
});
