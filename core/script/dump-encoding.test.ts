import { expect, test } from 'vitest';
import { recoderOf } from './dump-encoding.ts';

const dump = (encoding, hex) =>
  Buffer.concat([Buffer.from(`--\nSET client_encoding = '${encoding}';\n`), Buffer.from(hex, 'hex')]);
const lastLine = (bytes) => Buffer.from(bytes).toString().split('\n').at(-1);

test.each([
  ['WIN1252', '636166e980', 'café€'],
  ['LATIN1', 'f1', 'ñ'],
  ['LATIN2', 'b3', 'ł'],
  ['LATIN9', 'a4', '€'],
  ['WIN1251', 'c4e0', 'Да'],
  ['KOI8R', 'e4c1', 'Да'],
  ['ISO_8859_7', 'e1', 'α'],
  ['EUC_JP', 'c6fccbdc', '日本'],
  ['SJIS', '955c', '表'],
  ['EUC_KR', 'c7d1b1db', '한글'],
  ['WIN1252', '636166c3a9', 'café'],
  ['SQL_ASCII', '636166c3a9', 'café'],
])('a dump that declares %s and holds %s reads as %s', (encoding, hex, text) => {
  expect(lastLine(recoderOf('db.sql')(dump(encoding, hex)))).toBe(text);
});

test('the declaration holds for later blocks, even one that could be UTF-8', () => {
  const recode = recoderOf('db.sql');
  const blocks = [dump('WIN1252', ''), Buffer.from('e9', 'hex'), Buffer.from('c3a9', 'hex')];
  expect(blocks.map((block) => lastLine(recode(block)))).toEqual(['', 'é', 'Ã©']);
});

test('an encoding that says nothing of its bytes names the way out', () => {
  expect(() => recoderOf('db.sql')(dump('SQL_ASCII', 'e9'))).toThrow(/db.sql.*SQL_ASCII.*pg_dump -E UTF8/);
});
