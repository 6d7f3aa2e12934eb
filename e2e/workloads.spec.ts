import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

const SETUP = 'CREATE TABLE t (id integer PRIMARY KEY);\nINSERT INTO t VALUES (1);\n';

test("a saved workload answers a preset's question, and a comparison shows how its SQL changed", async ({ box }) => {
  const save = (sql) =>
    box.ok([
      'workloads',
      'save',
      'shop',
      '--setup',
      box.write('setup.sql', SETUP),
      '--script',
      box.write('read.sql', sql),
    ]);
  const run = () => box.run(['tuning', '--workload', 'shop', '--db', 'sqlite', '--clients', '1', ...counted(5)]);
  await save('SELECT 1;\nSELECT id FROM t;\n');
  const before = await run();
  expect(before).toMatchObject({ name: 'shop: Does tuning matter?', series: [{ workloadName: 'shop' }, {}] });
  expect(before.plan.variables).toEqual({});
  await save('SELECT 1;\nSELECT id FROM t WHERE id < 2;\n');
  const after = await run();
  expect(await box.ok(['workloads'])).toMatch(/^shop +read.sql$/m);

  const diff = '@@ -1,2 +1,2 @@\n SELECT 1;\n-SELECT id FROM t;\n+SELECT id FROM t WHERE id < 2;\n';
  const compare = (...words) => box.ok(['compare', before.id, after.id, ...words]);
  expect(await compare()).toContain(`the script of shop, on SQLite\n\n${diff}`);
  expect(await compare('--format', 'markdown')).toContain(`\`\`\`diff\n${diff}`);
  expect(await compare('--format', 'html')).toContain('<span class="added">+SELECT id FROM t WHERE id &#60; 2;</span>');
  expect((await box.cli(['workloads', 'save', 'read-post', '--workload', 'shop'])).stderr).toMatch(/built-in/);
  await box.ok(['workloads', 'delete', 'shop']);
  expect((await box.cli(['run', '--workload', 'shop'])).stderr).toMatch(/Unknown workload "shop"/);
});

test('a trial names every mistake on every database, and knows the variables that are varied', async ({ box }) => {
  const scripts = {
    'a.sql': 'SELECT one FROM t;\nSELECT :n;\nSELECT\n  two FROM t;',
    'b.sql': 'INSERT INTO t VALUES (1);',
    'c.sql': 'SELECT total(id) FROM t;',
  };
  const words = Object.entries(scripts).flatMap(([name, sql]) => ['--script', box.write(name, sql)]);
  const { code, stderr } = await box.cli([
    'try',
    '--setup',
    box.write('setup.sql', SETUP),
    ...words,
    '--vary',
    'n=1,2',
    '--db',
    'sqlite',
    '--db',
    'postgres',
  ]);
  expect([code, stderr.match(/\w\.sql, line \d: \w+/g)]).toEqual([
    2,
    [
      ...['a.sql, line 1: SQLite', 'a.sql, line 3: SQLite', 'b.sql, line 1: SQLITE_CONSTRAINT_PRIMARYKEY'],
      ...[
        'a.sql, line 1: PostgreSQL',
        'a.sql, line 3: PostgreSQL',
        'c.sql, line 1: PostgreSQL',
        'b.sql, line 1: 23505',
      ],
    ],
  ]);
});
