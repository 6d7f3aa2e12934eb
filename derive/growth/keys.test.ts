import { expect, test } from 'vitest';
import { growthOf } from './keys.ts';

const table = (id, names, { rows = 1000, primaryKey = ['id'], unique = [], parents = {} } = {}) => ({
  ...{ id, name: id, rows, primaryKey, checks: [] },
  columns: names.map((name) => ({ name, kind: /id$/.test(name) ? 'integer' : name === 'day' ? 'date' : 'text' })),
  indexes: unique.map((key) => ({ isUnique: true, keys: key.map((column) => ({ column, sql: column })) })),
  foreignKeys: Object.entries(parents).map(([name, [parent, to]]) => ({
    columns: [name],
    parent,
    parentColumns: [to],
  })),
});

test('copies refer to their own parents, and a table stays if it is small or a copy would repeat its key', () => {
  const growth = growthOf(
    [
      table('tags', ['code', 'sku'], { primaryKey: ['sku'], parents: { sku: ['products', 'sku'] } }),
      table('orders', ['id', 'user_id', 'kind_id', 'owner_id'], {
        parents: { user_id: ['users', 'id'], kind_id: ['kinds', 'id'] },
      }),
      table('users', ['id', 'email', 'name'], { unique: [['email']] }),
      table('products', ['sku'], { primaryKey: ['sku'] }),
      table('kinds', ['id'], { rows: 5 }),
      table('totals', ['id', 'day', 'kind_id'], {
        unique: [['kind_id', 'day']],
        parents: { kind_id: ['kinds', 'id'] },
      }),
      table('notes', ['id', 'total_id'], { parents: { total_id: ['totals', 'id'] } }),
    ],
    (_, { kind }) => kind !== 'date',
  );
  expect(
    Object.fromEntries([...growth].map(([{ id }, columns]) => [id, [...columns].map(({ name }) => name).sort()])),
  ).toEqual({
    tags: ['sku'],
    orders: ['id', 'owner_id', 'user_id'],
    users: ['email', 'id'],
    products: ['sku'],
    notes: ['id'],
  });
});
