CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer integer NOT NULL,
  reference text NOT NULL,
  status text NOT NULL,
  total_cents integer NOT NULL
);

WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < :orders)
INSERT INTO orders
SELECT n, n * 7919 % 50000, 'order-' || (n * 2654435761 % 4294967296), 'placed', 500 + n * 37 % 20000 FROM numbers;
