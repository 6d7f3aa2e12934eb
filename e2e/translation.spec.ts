// Each rule's table of SQL is run on the source's database, and its translation on the other.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from './support/app.ts';
import { withBothDatabases } from './support/both-databases.ts';
import { ROOT } from './support/sandbox.ts';

for (const [from, to] of [
  ['postgres', 'sqlite'],
  ['sqlite', 'postgres'],
])
  test(`what is translated from ${from} finds and writes the same rows`, async ({ box }) => {
    const table = readFileSync(join(ROOT, `derive/translation/to-${to}/rules.txt`), 'utf8');
    const statements = table.split('\n').filter((line) => /^[^#]/.test(line));
    expect(statements.length).toBeGreaterThan(40);
    mkdirSync(box.path('out'));
    const written = [];
    await withBothDatabases(join(ROOT, `e2e/fixtures/translation/${from}.sql`), box.path('out'), async (run) => {
      for (const sql of statements) {
        const { own, other, translated, refusal } = await run(sql).catch(({ message }) => ({ refusal: message }));
        written.push(`${sql}\n  ${translated ?? `Refused: ${refusal}`}\n`);
        expect.soft(own?.error, sql).toBeUndefined();
        expect.soft(other, `${sql}\n${translated}`).toEqual(own);
      }
    });
    expect(written.join('')).toMatchSnapshot(`to-${to}.txt`);
  });

/** Queries over the awkward rows of `t`, in what both dialects spell alike and what `own` adds. */
function queriesWith(own) {
  const pick = (...texts) => fc.constantFrom(...texts);
  const fill = (templates, ...parts) =>
    fc.tuple(pick(...templates), ...parts).map(([text, ...given]) => text.replace(/\$(\d)/g, (_, at) => given[at]));
  const nested = (leaf, ...branches) => fc.oneof({ maxDepth: 2 }, leaf, ...branches);
  const { condition, number, text } = fc.letrec((tie) => ({
    number: nested(
      pick('n', 'id', '0', '2', '(-3)'),
      fill(
        ['($0 + $1)', '($0 * $1)', 'coalesce($0, $1)', 'nullif($0, $1)', 'abs($0)', ...own.numbers],
        tie('number'),
        tie('number'),
      ),
      fill(['CASE WHEN $0 THEN $1 END'], tie('condition'), tie('number')),
    ),
    text: nested(pick('s', 'name', "'a'"), fill(['($0 || $1)', 'coalesce($0, $1)'], tie('text'), tie('text'))),
    condition: nested(
      pick('b', 's IS NULL', ...own.conditions),
      fill(
        ['$0 < $1', '$0 = $1', '$0 NOT IN ($1, 2)', '$0 BETWEEN $1 AND 7', ...own.comparisons],
        tie('number'),
        tie('number'),
      ),
      fill(["$0 LIKE '$1'", "$0 NOT LIKE '$1'"], tie('text'), pick('a%', 'A_', '%*%', 'a?%', '%[b]', 'a\\_c', '%')),
      fill(['($0 AND $1)', '($0 OR $1)', '(NOT ($0))'], tie('condition'), tie('condition')),
    ),
  }));
  const orders = pick('n', 'n DESC', 'at', 'at DESC', 'b', ...own.orders);
  return fill(['SELECT id, $0, $1 FROM t WHERE $2 ORDER BY $3, id LIMIT 5'], number, text, condition, orders);
}

const OWN_SQL = {
  postgres: {
    numbers: ['greatest($0, $1)', 'least($0, $1)'],
    conditions: ["e > 'mild'", "e <= 'warm'", 'b IS NOT TRUE', "j ->> 'b' = 'x'", '2 = ANY(ns)'],
    comparisons: ['$0 IS DISTINCT FROM $1'],
    orders: ['e', 'e DESC'],
  },
  sqlite: {
    numbers: ['max($0, $1)', 'min($0, $1)', 'ifnull($0, $1)'],
    conditions: ['n', "name = 'ab'", "json_extract(j, '$.b') = 'x'"],
    comparisons: ['$0 IS $1', '$0 IS NOT $1'],
    orders: ['f'],
  },
};

for (const [from, own] of Object.entries(OWN_SQL))
  test(`generated queries of ${from} find the same rows once translated`, async ({ box }) => {
    mkdirSync(box.path('out'));
    await withBothDatabases(join(ROOT, `e2e/fixtures/translation/${from}.sql`), box.path('out'), (run) =>
      fc.assert(
        fc.asyncProperty(queriesWith(own), async (sql) => {
          const { own: expected, other, translated } = await run(sql);
          expect(expected.error).toBeUndefined();
          expect(other, translated).toEqual(expected);
        }),
        { seed: 1, numRuns: 400 },
      ),
    );
  });
