import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { certificateNames } from './postgres-client.ts';
import { parseServerUrl, parseTarget, splitPassword, targetKind, targetName } from './target.ts';

test('a connection string keeps every value on its way to a URL, and loses only its password', async () => {
  const value = fc.oneof(fc.string(), fc.string({ unit: fc.constantFrom(...":,/@?&=%[]'\\ 1aé") }));
  const names = ['host', 'port', 'user', 'dbname', 'options', 'password'];
  const record = fc.record(Object.fromEntries(names.map((name) => [name, value])), { requiredKeys: ['password'] });
  await fc.assert(
    fc.asyncProperty(record, (given) => {
      const text = Object.entries(given).map(([name, each]) => `${name}='${each.replace(/['\\]/g, '\\$&')}'`);
      const { target, password } = splitPassword(parseTarget(text.join(' ')));
      expect(parseServerUrl(target)).not.toHaveProperty('password');
      expect({ ...parseServerUrl(target), password }).toEqual({ ...given });
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a path with an equals sign is still a SQLite file', () => {
  for (const path of ['user=7/app.db', 'year=2024/app', './host=a'])
    expect([parseTarget(path), targetKind(path)]).toEqual([path, 'file']);
});

test('a target is named after its hosts, or its service', () => {
  expect(['postgres://a:1,[::1]:2/db', 'host=a,b port=3', 'service=shop'].map(parseTarget).map(targetName)).toEqual([
    'PostgreSQL (a:1,::1:2/db)',
    'PostgreSQL (a:3,b:3)',
    'PostgreSQL (shop)',
  ]);
});

test.each([
  ['db.test', 'db.test', undefined, true],
  ['db.test', 'db.test', 'DNS:other.test', false],
  ['db.test', 'x', 'DNS:d*.test', false],
  ['10.0.0.1', '10.0.0.1', 'IP Address:10.0.0.2', false],
  ['::1', 'x', 'DNS:a, IP Address:0:0:0:0:0:0:0:1', true],
])('the host %s, against the common name %s and the names %s', (host, CN, subjectaltname, matches) => {
  expect(certificateNames(host, { subject: { CN }, subjectaltname })).toBe(matches);
});

test('a list of databases is told how to be given', () =>
  expect(() => parseTarget('sqlite,postgres')).toThrow('--db sqlite --db postgres'));
