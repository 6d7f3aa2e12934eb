import { expect, test } from './support/app.ts';

test.use({ isWarm: true });

const SHOP = `SET search_path = public;
CREATE TABLE kinds (id int PRIMARY KEY);
CREATE TABLE users (id uuid PRIMARY KEY, email varchar(40) UNIQUE NOT NULL);
CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, user_id uuid REFERENCES users, kind_id int REFERENCES kinds);
CREATE TABLE logins (token bytea PRIMARY KEY, email text);
INSERT INTO logins SELECT int4send(n), n % 100 + 1 || '@example.com' FROM generate_series(1, 300) n;
INSERT INTO kinds VALUES (1), (2);
INSERT INTO users SELECT gen_random_uuid(), n || '@example.com' FROM generate_series(1, 100) n;
INSERT INTO orders (user_id, kind_id) SELECT id, n FROM users, generate_series(1, 2) n;`;
const QUERIES = `-- name: all
SELECT count(*), count(DISTINCT user_id), count(DISTINCT kind_id) FROM orders;
-- name: mine
SELECT count(*) FROM orders JOIN users ON users.id = user_id WHERE email = $1;
-- name: visits
SELECT count(*), (SELECT count(*) FROM logins) FROM logins WHERE email = $1;
-- name: buy
INSERT INTO orders (user_id, kind_id) VALUES ($1, $2) RETURNING id;`;

test('a derived folder grows without its source, and each row keeps as many children', async ({ box }) => {
  await box.ok(['derive', box.write('shop.sql', SHOP), '--queries', box.write('q.sql', QUERIES), '--out', 'shop']);
  expect(await box.cli(['derive', 'shop', '--scale', '0.5', '--out', 'less'])).toMatchObject({ code: 2 });
  expect(await box.ok(['derive', 'shop', '--scale', '10', '--out', 'more'])).toMatch(/stay as they are[^]*kinds/);
  expect(JSON.parse(box.read('more/plan.json')).vary).toEqual([{ name: 'data_scale', values: [1, 10] }]);
  const plan = box.write('more/ten.json', JSON.stringify({ ...JSON.parse(box.read('more/plan.json')), vary: [] }));
  const trials = JSON.parse(await box.ok(['try', plan, '--format', 'json']));
  expect(trials.map(({ statements }) => statements.map(({ rows }) => rows))).toEqual(
    Array(2).fill([[['2000', '1000', '2']], [['2']], [['3', '3000']], [['201']]]),
  );
});
