CREATE TABLE pgbench_branches (bid integer PRIMARY KEY, bbalance integer, filler char(88));
CREATE TABLE pgbench_tellers (tid integer PRIMARY KEY, bid integer, tbalance integer, filler char(84));
CREATE TABLE pgbench_accounts (aid integer PRIMARY KEY, bid integer, abalance integer, filler char(84));
CREATE TABLE pgbench_history (tid integer, bid integer, aid integer, delta integer, mtime timestamp, filler char(22));

-- SQLite does not pad char(n), so the filler is written out to give both databases rows of one size.
\set filler lorem(84)
\repeat :scale
INSERT INTO pgbench_branches (bid, bbalance) VALUES (:row, 0);
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 10)
INSERT INTO pgbench_tellers (tid, bid, tbalance) SELECT (:row - 1) * 10 + n, :row, 0 FROM counter;
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 100000)
INSERT INTO pgbench_accounts SELECT (:row - 1) * 100000 + n, :row, 0, :filler FROM counter;
\endrepeat
