import { expect, test } from 'vitest';
import { compile } from '../../core/script/program.ts';
import { proposeIndexes } from './indexes.ts';

const table = (name, columns, ...indexed) => ({
  name,
  columns: ['id', ...columns.split(' ')],
  indexes: [
    { columns: ['id'], isUnique: true },
    ...indexed.map((each) => ({ columns: each.split(' '), isUnique: false })),
  ],
});
const TABLES = [
  table('orders', 'customer status created total', 'status created'),
  table('items', 'order_id sku'),
  table('User', 'email order'),
];

async function proposals(text, tables = TABLES) {
  const { statements } = compile([{ name: 'a.sql', text }], { dialect: 'sqlite', variables: { a: '1', b: '2' } });
  return proposeIndexes(statements, tables, 'sqlite');
}

test.each([
  ['SELECT * FROM orders WHERE customer = :a', ['orders(customer)']],
  ['SELECT * FROM ORDERS o WHERE :a = o.Customer AND status IN (1, 2)', ['orders(customer, status)']],
  ['SELECT * FROM orders WHERE customer = :a ORDER BY created DESC LIMIT 5', ['orders(customer, created)']],
  ['SELECT * FROM orders ORDER BY total DESC, created LIMIT 5', ['orders(total DESC, created)']],
  ['SELECT * FROM orders WHERE total BETWEEN :a AND :b AND customer IS NULL', ['orders(customer, total)']],
  ['SELECT sku FROM orders o JOIN items ON order_id = o.id WHERE o.id = :a', ['items(order_id)']],
  ['SELECT (SELECT count(*) FROM items i WHERE i.order_id = o.id) FROM orders o WHERE id = :a', ['items(order_id)']],
  ['UPDATE orders SET total = 0 WHERE customer = :a', ['orders(customer)']],
  [
    'DELETE FROM items WHERE order_id IN (SELECT id FROM orders WHERE total > :a)',
    ['items(order_id)', 'orders(total)'],
  ],
  ['SELECT * FROM orders WHERE id = :a AND customer = :b', []],
  ['SELECT * FROM orders WHERE status = :a ORDER BY created', []],
  ['SELECT * FROM orders WHERE status = :a', []],
  ['SELECT * FROM orders WHERE customer <> :a OR total = :b', []],
  ['WITH o AS (SELECT 1 AS a) SELECT * FROM o WHERE a = :a ORDER BY a', []],
  ["SELECT * FROM [orders] NOT INDEXED WHERE customer IS :a AND status GLOB 'a*'", ['orders(customer)']],
  ['INSERT OR REPLACE INTO items VALUES (1, 2, 3)', []],
])('%s', async (text, ids) => {
  expect((await proposals(text)).map(({ id }) => id)).toEqual(ids);
});

test('names keep the quotes that they need', async () => {
  expect(await proposals('SELECT * FROM "User" WHERE lower(email) = :a AND "order" = :b')).toMatchObject([
    { sql: 'CREATE INDEX user_lower_email_order_tuned ON "User" (lower(email), "order");' },
  ]);
});

test.each(['SELECT * FROM "User" u WHERE u.[order] = :a', 'SELECT * FROM "User" WHERE "ORDER" = :a'])(
  'a keyword is quoted in %s',
  async (text) => expect((await proposals(text))[0].sql).toContain('("order")'),
);

test('tables of one name are told apart by their schemas', async () => {
  const tables = [
    { ...table('orders', 'customer', 'customer'), schema: 'public' },
    { ...table('orders', 'customer'), schema: 'a' },
    { ...table('orders', 'customer'), schema: 'b' },
  ];
  const text = ['', 'public.', 'a.', 'b.'].map((schema) => `SELECT * FROM ${schema}orders WHERE customer = :a;`);
  expect((await proposals(text.join('\n'), tables)).map(({ id }) => id)).toEqual([
    'a.orders(customer)',
    'b.orders(customer)',
  ]);
});

test('no two indexes get one name, or one that PostgreSQL would cut', async () => {
  const long = 'x'.repeat(60);
  const text = `SELECT * FROM t WHERE имя = :a; SELECT * FROM t WHERE код = :a;
    SELECT * FROM t WHERE ${long}1 = :a; SELECT * FROM t WHERE ${long}2 = :a;
    SELECT * FROM t ORDER BY a, b; SELECT * FROM t ORDER BY a DESC, b;`;
  const names = (await proposals(text, [table('t', `имя код a b ${long}1 ${long}2`)])).map(({ index }) => index);
  expect(new Set(names).size).toBe(6);
  for (const name of names) expect(name).toMatch(/^\w{1,63}$/);
});

test('an index on a partitioned table is not looked for by name in the plans', async () => {
  const tables = [{ ...table('events', 'kind'), isPartitioned: true }];
  expect(await proposals('SELECT * FROM events WHERE kind = :a', tables)).toMatchObject([
    { id: 'events(kind)', index: undefined },
  ]);
});
