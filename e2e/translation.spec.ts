// Each rule's table of SQL is run on the source's database, and its translation on the other.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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
